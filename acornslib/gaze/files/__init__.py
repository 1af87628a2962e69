"""Reading files: each layout becomes `Samples`. `sources.py` is the way in."""
