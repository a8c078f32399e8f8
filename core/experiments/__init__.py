"""Many runs side by side: the paper's tables, and comparisons of models."""
