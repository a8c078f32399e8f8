"""Dates as they are spelled, numbered weeks, and periods."""
