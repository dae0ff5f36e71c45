"""A default that migration 0001 imports from here."""

from diam_arena.site.competitions.models import new_secret as new_secret
