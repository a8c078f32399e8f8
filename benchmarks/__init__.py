"""Speed and accuracy beside the stock libraries. `python -m benchmarks` runs the speed table."""
