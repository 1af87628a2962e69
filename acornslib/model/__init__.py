"""Sound to counts: features, codebooks, and the `Speech` that an experiment takes."""
