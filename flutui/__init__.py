"""The terminal front ends: the app and the headless commands."""
