"""Experiments with the model: encoding a corpus, runs, cohorts, sweeps and the papers' claims."""
