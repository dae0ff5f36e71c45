"""The teacher's files: the assignment and the overrides."""
