"""Reading files: each layout becomes `Samples`. `recording.py` is the way in."""
