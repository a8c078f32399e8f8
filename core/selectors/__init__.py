"""Which queries a fit may use, and the guard on their values."""
