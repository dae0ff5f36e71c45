"""The referee and everything around it."""

from diam_arena.version import __version__

__all__ = ["__version__"]
