"""What the rules raise."""


class NotationError(ValueError):
    """The text is not a move or a position, or describes a position that cannot arise."""


class IllegalMoveError(ValueError):
    """The move may not be played in this position."""


def quote(text: object, limit: int = 60) -> str:
    """Quote foreign text for a message: short, on one line, and in ASCII."""
    if not isinstance(text, str):
        return ascii(text)[:limit]
    return f'"{ascii(text[:limit])[1:-1]}{"..." if len(text) > limit else ""}"'
