"""A default that migration 0001 imports from here."""

from diam_arena.site.rounds.models import new_seed as new_seed
