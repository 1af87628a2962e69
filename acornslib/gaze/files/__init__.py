"""Read each layout of files into `Samples`. `recording.py` is the way in."""
