"""The online sources behind `flutui fetch`."""
