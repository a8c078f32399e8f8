"""What was known when, the folds, the loop that fits them, and the results."""
