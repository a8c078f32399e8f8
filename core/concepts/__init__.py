"""What a topic is, and how close each query comes to it (Eq. 7)."""
