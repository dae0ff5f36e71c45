"""Reads a platform's gradebook, matches its rows to the submissions, and fills it in."""
