"""What games add up to: the store, standings, ratings and analysis."""
