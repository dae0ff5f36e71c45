"""The routes of rounds, finals and the season, as in routes.py."""

ROUTES = []


def furnish(world):
    """Add what these routes need to the world. Returns the parts of their addresses."""
    return {}
