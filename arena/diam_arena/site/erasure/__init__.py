"""Erasing people and courses, and giving people all that the site holds about them."""
