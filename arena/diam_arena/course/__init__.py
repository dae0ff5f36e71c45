"""A course assignment: submissions in, grades out."""
