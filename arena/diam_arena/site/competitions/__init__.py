"""Competitions: their settings, house bots and rules pages."""
