"""Timings, printed by `make bench`. They are never part of the tests."""
