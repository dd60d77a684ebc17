"""Tree induction: the learners, size selection, cross-validation and parameter sweeps."""
