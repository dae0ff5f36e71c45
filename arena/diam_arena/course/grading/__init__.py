"""From submissions to points."""
