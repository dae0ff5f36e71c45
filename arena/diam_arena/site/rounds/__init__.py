"""Rounds, finals, and the season that adds them up."""
