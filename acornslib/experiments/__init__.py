"""Experiments: a schedule, one run, a cohort of runs, and a trained model to keep."""
