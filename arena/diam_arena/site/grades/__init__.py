"""Grades: grading a class, the staff's decisions, the release, and appeals."""
