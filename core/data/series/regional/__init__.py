"""Splitting the truth and the queries by region, for `regions.load_regions`."""
