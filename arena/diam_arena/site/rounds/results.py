"""What a visitor may see of a round's meetings and games. A final's are hidden until they are revealed."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from diam_arena.game import solver
from diam_arena.report.page.viewer import replay_data
from diam_arena.site import access
from diam_arena.site.action_log import log_action
from diam_arena.site.ladder.games import GameDetails, Search, SeenGames, game_details, games_with_ids
from diam_arena.site.ladder.tables import Links
from diam_arena.site.people.entrants import renamed
from diam_arena.site.refusals import Conflict, Missing
from diam_arena.site.rounds.models import Round, RoundEntry, RoundSummary
from diam_arena.site.rounds.rules import round_numbered, rounds_of, was_passed_over_by_staff
from diam_arena.site.rounds.tables import RoundRow, round_data, round_table
from diam_arena.site.uploads.models import Version

Stages = list[dict[str, Any]]
"""A round's stages, as the `bracket` and `show` components take them in `rounds`."""


class SeenRound:
    """One round as one visitor may see it. Every page and route asks here."""

    def __init__(self, visit: access.Visit, round: Round) -> None:
        self.visit, self.round = visit, round
        self.is_hidden = round.is_hidden and not visit.is_teacher
        self.folder: Path = settings.SITE_FOLDER.round(visit.slug, round.number)

    def as_everyone(self) -> "SeenRound":
        """Return this round with no more of a final than has been revealed."""
        seen = copy(self)
        seen.is_hidden = self.round.is_hidden
        return seen

    def table(self) -> list[RoundRow]:
        return [] if self.is_hidden else round_table(self.round)

    def summary(self) -> dict[str, Any]:
        """Return the `rounds`, with names, and once all can be seen the rest of the report's `Format`."""
        data = _summary_of(self.round)
        if self.is_hidden:
            data = {"rounds": known_of(data["rounds"], self.round.revealed)}
        elif self.round.is_struck_out and "headline" in data:
            data["headline"] = ["It was struck out", ""]
        elif winner := _disqualified_winner(self.round):
            outcome = "so the final has no champion" if self.round.is_final else "so it earns nothing"
            data["headline"] = [f"{winner} came first but is disqualified, {outcome}", ""]
        named: dict[str, Any] = renamed(self.visit.competition, data)
        return named

    def playlist(self) -> list[str]:
        """Return the ids of a final's games, in the order of its show."""
        return playlist_of(_summary_of(self.round)["rounds"])[
            : self.round.revealed if self.is_hidden else None
        ]

    def games(self, search: Search) -> SeenGames:
        """Return the round's games that the visitor may see, the newest first."""
        wanted = search.filter(self.visit.competition)
        if self.is_hidden:
            wanted = replace(wanted, ids=tuple(self.playlist()))
        elif self.round.retries:
            wanted = replace(wanted, run=self.round.run)
        return SeenGames(self.visit, wanted, self.folder)

    def game(self, game_id: str) -> GameDetails:
        if self.is_hidden and game_id not in self.playlist():
            raise Missing("game", "Give its whole id.")
        return game_details(self.visit, game_id, self.folder)


def seen_round(visit: access.Visit, number: int) -> SeenRound:
    return SeenRound(visit, round_numbered(visit.competition, number))


def _summary_of(round: Round) -> dict[str, Any]:
    data = RoundSummary.objects.filter(round=round).values_list("data", flat=True).first()
    return {"rounds": [], **(data or {})}


def _disqualified_winner(round: Round) -> str:
    """Return the key of the entrant that alone came first, if it is disqualified."""
    firsts = round.entries.filter(rank=1).values_list("entrant__key", "entrant__disqualified_for")
    return firsts[0][0] if len(firsts) == 1 and firsts[0][1] else ""


def playlist_of(stages: Stages) -> list[str]:
    return [
        game["id"] for each in stages for meeting in each["meetings"] for game in meeting.get("games", ())
    ]


def known_of(stages: Stages, revealed: int) -> Stages:
    """Return a bracket as far as its first games tell.

    It is built from those, so nothing else slips through.
    """
    seen, in_doubt, known = set(playlist_of(stages)[:revealed]), set[str](), []
    for stage in stages:
        meetings = []
        for meeting in stage["meetings"]:
            games = [game for game in meeting["games"] if game["id"] in seen]
            sides = [
                {
                    "name": side["name"],
                    "seed": side["seed"],
                    "points": sum(game["points"][at] for game in games) if games else None,
                }
                if side and side["name"] not in in_doubt
                else None
                for at, side in enumerate(meeting["sides"])
            ]
            if len(games) == len(meeting["games"]):
                meetings.append(meeting)
            else:
                meetings.append({"sides": sides, "games": games})
                # Where either stands next would tell who won.
                in_doubt.update(side["name"] for side in meeting["sides"])
        known.append(stage | {"meetings": meetings})
    return known


def edition_of(final: Round) -> str:
    """Return a word that changes whenever everyone's programme of a final does."""
    # While it is hidden, a change here would tell who won.
    is_void = not final.is_hidden and bool(_disqualified_winner(final))
    return f"{final.status}-{final.revealed}{'-void' if is_void else ''}"


def programme_of(seen: SeenRound) -> dict[str, Any]:
    """Return the show component's `Programme`. It is for a projector, so nothing in it is private."""
    final, summary, competition = seen.round, seen.summary(), seen.visit.competition
    games = games_with_ids(access.Visit(None, competition), seen.folder, playlist_of(summary["rounds"]))
    return {
        "title": competition.title,
        "edition": edition_of(final),
        "rounds": summary["rounds"],
        "replays": [replay_data(game.record.seen_from()) for game in games],
        "knockout": True,
        "open": "headline" not in summary and not final.is_struck_out,
        "finale": "This final was struck out" if final.is_struck_out else summary.get("headline", [None])[0],
    }


@transaction.atomic
def reveal(visit: access.Visit, number: int, game_id: str | None) -> None:
    """Reveal a final's games up to that one, or all of them. None is ever hidden again."""
    by, seen = visit.require_teacher(), seen_round(visit, number)
    round = seen.round
    if round.is_struck_out:
        raise Conflict(f"{round.name} is struck out.", "Let it count again first.")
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


def calendar_of(visit: access.Visit) -> list[tuple[Round, list[str]]]:
    """Return each round, with its winners if everyone may know them."""
    rounds = rounds_of(visit.competition)
    shown = [each for each in rounds if not each.is_hidden and not each.is_struck_out]
    firsts = RoundEntry.objects.filter(round__in=shown, rank=1, entrant__disqualified_for="").order_by("seed")
    winners = list(firsts.values_list("round", "entrant__name"))
    return [(each, [name for at, name in winners if at == each.id]) for each in rounds]


def _left_out(round: Round) -> list[str]:
    """Return the names of those whom a disqualification took out of a round that had begun."""
    entries = round.entries.filter(rank=None).exclude(version__in=round.passed_over)
    if not (round.finished_at and round.games):
        entries = entries.exclude(entrant__disqualified_for="")
    return list(entries.values_list("entrant__name", flat=True))


def round_context(seen: SeenRound, links: Links) -> dict[str, Any]:
    """Return what the site's page of a round shares with the exported one."""
    round, summary, rows = seen.round, seen.summary(), seen.table()
    return {
        "round": round,
        "summary": summary,
        "table": rows and round_data(rows, summary["columns"], links),
        "stages": {"rounds": summary["rounds"]},
        "retries": renamed(round.competition, [word.replace(":", " ", 1) for word in round.retries]),
        "is_retry_dropped": round.status != Round.Status.PLAYING and round.run <= len(round.retries),
        "passed_over": [
            (each, was_passed_over_by_staff(round, each))
            for each in Version.objects.filter(id__in=round.passed_over).select_related("entrant")
        ],
        "left_out": _left_out(round),
        "depth": solver.DEPTH,
    }
