"""Visitors' games."""
