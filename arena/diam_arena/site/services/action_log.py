"""The log of what organisers do."""

from diam_arena.site.models import Account, Competition, OrganiserAction
from diam_arena.text import one_line


def log_action(by: Account | None, text: str, competition: Competition | None = None) -> None:
    """`text` follows the organiser's name: "disqualified ann". `by` is None for `diam-arena admin`."""
    OrganiserAction.objects.create(account=by, competition=competition, text=one_line(text, 1000))
