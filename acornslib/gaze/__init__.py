"""Looks in: samples of gaze become trials, in the same table as a model's responses."""
