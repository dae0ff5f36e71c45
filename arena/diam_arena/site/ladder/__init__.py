"""The endless ladder: its games, ratings and table, and unrated matches."""
