"""Assignments, and the scores of uploads."""
