"""The model: its equations on count vectors, and their compiled loops."""
