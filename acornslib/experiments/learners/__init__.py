"""The learners that a run can have: the compiled NMF, the baselines, and a user's own."""
