"""Courses: an assignment, provisional scores, and what students hand in."""
