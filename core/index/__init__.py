"""An answer with few official figures or none, as pure functions of arrays."""
