"""Games that someone asks the runner for: an unrated match, or ladder games to play again."""

from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from diam_arena.engine.retries import REASONS, games_named
from diam_arena.results.store import Store
from diam_arena.results.store.outcomes import counting_tries
from diam_arena.site import access
from diam_arena.site.action_log import log_action
from diam_arena.site.ladder.games import GameDetails, Search, SeenGames, game_details
from diam_arena.site.ladder.models import MatchRequest
from diam_arena.site.limits import limit_hourly, site_limits
from diam_arena.site.people.entrants import entrant_named, require_running
from diam_arena.site.people.models import Entrant
from diam_arena.site.refusals import Conflict, Missing, Refusal, required
from diam_arena.site.runner.snapshots import Rules
from diam_arena.text import one_line, suggest

MOST_WAITING = 3


@transaction.atomic
def ask_for_match(visit: access.Visit, rival_name: str) -> MatchRequest:
    own = visit.own_entrant()
    require_running(own, visit)
    try:
        rival = entrant_named(visit.competition, rival_name)
    except Missing as missing:
        raise Refusal(missing.cause, missing.cure) from None
    if rival == own:
        raise Refusal("That is your own entrant.", "To compare two of your versions, use diam-arena match.")
    ours, theirs = own.versions.playing().first(), rival.versions.playing().first()
    if ours is None or theirs is None:
        raise Conflict(
            f"{(rival if ours else own).name} has no version that is playing, so there can be no match."
        )
    asked_by_them = Q(asked_by=visit.account, version__entrant__competition=visit.competition)
    earlier = MatchRequest.objects.filter(Q(version__entrant=own) | asked_by_them)
    limit_hourly(earlier, "asked_at", site_limits().matches_an_hour, "unrated matches")
    if earlier.filter(finished_at=None).count() >= MOST_WAITING:
        raise Conflict(
            f"You have {MOST_WAITING} matches waiting, which is the limit.", "Let one finish first."
        )
    return MatchRequest.objects.create(asked_by=access.signed_in(visit.account), version=ours, rival=theirs)


def matches_of(entrant: Entrant) -> QuerySet[MatchRequest]:
    """Return the unrated matches that an entrant asked for or was asked for, the newest first."""
    own = entrant.versions.values("id")
    matches = MatchRequest.objects.filter(Q(version__in=own) | Q(rival__in=own))
    return matches.select_related("version__entrant", "rival__entrant").order_by("-id")


def match_numbered(visit: access.Visit, number: int) -> MatchRequest:
    """Return an unrated match, which only its two entrants and the staff may see."""
    matches = MatchRequest.objects.filter(version__entrant__competition=visit.competition)
    match = required(
        matches.select_related("version__entrant", "rival__entrant"), Missing("match"), id=number
    )
    visit.require_private(match.version.entrant.key, match.rival.entrant.key)
    return match


def match_games(visit: access.Visit, number: int, search: Search) -> SeenGames:
    wanted = replace(search.filter(visit.competition), ids=tuple(match_numbered(visit, number).games))
    return SeenGames(visit, wanted, settings.SITE_FOLDER.unrated(visit.slug))


def match_game(visit: access.Visit, number: int, game_id: str) -> GameDetails:
    if game_id not in match_numbered(visit, number).games:
        raise Missing("game in this match", "The match's page lists them.")
    return game_details(visit, game_id, settings.SITE_FOLDER.unrated(visit.slug))


def retry_word(visit: access.Visit, kind: str, what: str, folder: Path | None = None) -> tuple[str, str]:
    """Name games to play again, for --retry and in words.

    `kind` is "game", "bot" or "reason", and `folder` is by default the ladder's. A request that fits no game
    which counts is refused, so that none is announced in vain.
    """
    word, text = _named(visit, kind, what, folder)
    with Store.open_if_there(folder or settings.SITE_FOLDER.ladder(visit.slug)) as store:
        if store and store.run_number:
            rules = Rules(store.run().settings, languages=(), libraries={})
            runs = [each.number for each in store.runs() if rules.plays_like(each.settings)]
            named = games_named(store, word, [word.partition(":")[2]], store.run_number + 1)
            if counting_tries(store, named, runs):
                return word, text
    raise Refusal(f"You asked for {text}, but the table counts no such game. Nothing will be played again.")


def _named(visit: access.Visit, kind: str, what: str, folder: Path | None) -> tuple[str, str]:
    competition, what = visit.competition, one_line(what)
    try:
        if kind == "game":
            return f"game:{game_details(visit, what.lower(), folder).game.record.id}", f"game {what}"
        if kind == "bot":
            entrant = entrant_named(competition, what)
            return f"bot:{entrant.key}", f"the games of {entrant.name}"
    except Missing as missing:
        raise Refusal(missing.cause, missing.cure) from None
    if kind == "reason" and what in REASONS:
        return f"reason:{what}", f"the games that ended by {what}"
    raise Refusal(f"Choose a game, an entrant or a way of ending. {suggest(what, REASONS)}")


@transaction.atomic
def ask_for_retry(visit: access.Visit, kind: str, what: str) -> None:
    by = visit.require_teacher()
    word, text = retry_word(visit, kind, what)
    _, is_new = visit.competition.retries.get_or_create(word=word, finished_at=None)
    if is_new:
        log_action(by, f"asked for {text} to be played again", visit.competition)
