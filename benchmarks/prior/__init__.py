"""Rebuilds the weights of the outlook's built-in prior: python -m benchmarks.prior.train."""
