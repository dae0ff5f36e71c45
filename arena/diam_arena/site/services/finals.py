"""A final's show, and revealing its games."""

from typing import Any

from django.db import transaction

from diam_arena.report.page.viewer import replay_data
from diam_arena.site.models import Round
from diam_arena.site.services import access
from diam_arena.site.services.action_log import log_action
from diam_arena.site.services.games import games_with_ids
from diam_arena.site.services.refusals import Conflict, Missing
from diam_arena.site.services.round_results import SeenRound, playlist_of, seen_round


def edition_of(final: Round) -> str:
    """It changes whenever everyone's programme does."""
    return f"{final.status}-{final.revealed}"


def programme_of(seen: SeenRound) -> dict[str, Any]:
    """The `Programme` of the show component. It is for a projector, so nothing in it is private."""
    final, summary, competition = seen.round, seen.summary(), seen.visit.competition
    games = games_with_ids(access.Visit(None, competition), seen.folder, playlist_of(summary["rounds"]))
    return {
        "title": competition.title,
        "edition": edition_of(final),
        "rounds": summary["rounds"],
        "replays": [replay_data(game.record, public=True) for game in games],
        "knockout": True,
        "open": "headline" not in summary and final.status != Round.Status.CANCELLED,
        "finale": summary.get("headline", [None])[0],
    }


@transaction.atomic
def reveal(visit: access.Visit, number: int, game_id: str | None) -> None:
    """The games of a final up to that one, or all. None is ever hidden again."""
    by, seen = access.organiser(visit.account), seen_round(visit, number)
    round = seen.round
    if not round.is_final or round.status != Round.Status.FINISHED:
        raise Conflict(f"{round.name} is no final, or has not finished. There is nothing to reveal yet.")
    playlist = seen.playlist()
    if game_id is not None and game_id not in playlist:
        raise Missing("game in this final", "Reload the show.")
    revealed = len(playlist) if game_id is None else playlist.index(game_id) + 1
    if revealed > round.revealed:
        if revealed == len(playlist) or not round.revealed:
            text = "revealed all of" if revealed == len(playlist) else "began to reveal"
            log_action(by, f"{text} the final", visit.competition)
        round.revealed = revealed
        round.save(update_fields=["revealed"])
