"""The site's database. Each model says which process writes it. Games are in results folders."""

from diam_arena.site.models import course, play
from diam_arena.site.models.accounts import Account, ApiToken, OneTimeLink
from diam_arena.site.models.competitions import Competition, Entrant, Member, OrganiserAction, Version
from diam_arena.site.models.ladder import MatchRequest, RatingPoint, RetryRequest, RunnerStatus, VersionRating
from diam_arena.site.models.season import Choice, Round, RoundEntry, RoundSummary

__all__ = [
    "Account",
    "ApiToken",
    "Choice",
    "Competition",
    "Entrant",
    "MatchRequest",
    "Member",
    "OneTimeLink",
    "OrganiserAction",
    "RatingPoint",
    "RetryRequest",
    "Round",
    "RoundEntry",
    "RoundSummary",
    "RunnerStatus",
    "Version",
    "VersionRating",
    "course",
    "play",
]
