"""Schedules, and what plays them. Each worker imports this package, so it imports nothing itself."""
