"""How close estimates are to the truth, and how sure they are."""
