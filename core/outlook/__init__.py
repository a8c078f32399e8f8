"""The outlook: quantiles for the periods after the newest data, and their backtest."""
