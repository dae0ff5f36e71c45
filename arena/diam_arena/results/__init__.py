"""What games add up to: standings and ratings."""
