"""Parquet sets too large for memory: screened in chunks, with only the survivors held."""
