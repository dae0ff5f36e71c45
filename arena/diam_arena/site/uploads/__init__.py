"""Entrants' uploads, from the form to the verdict of their check."""
