"""The API's routes for `diam-arena status` and `diam-arena check --to`."""

from typing import Any

from django.http import HttpRequest
from ninja import Router

from diam_arena.site import access
from diam_arena.site.api import answers, visit_of
from diam_arena.site.client.answers import CHECKED, AuthorStatus, CheckTerms
from diam_arena.site.courses.hand_ins import hand_in_of
from diam_arena.site.courses.models import coursework_of, score_of
from diam_arena.site.ladder.tables import standings, versions_of, with_ratings
from diam_arena.site.limits import site_limits
from diam_arena.site.people.models import Entrant
from diam_arena.site.rounds.models import Round
from diam_arena.site.rounds.rules import rounds_of
from diam_arena.site.runner.snapshots import Rules
from diam_arena.site.uploads.models import Version

router = Router()
_LATEST = 10


@router.get("/competitions/{slug}/status", response=answers(AuthorStatus))
def get_status(request: HttpRequest, slug: str) -> dict[str, Any]:
    """Your rank, latest versions and score, what you hand in, your own deadline, and the next cut-off."""
    visit = visit_of(request, slug)
    account, competition = access.signed_in(visit.account), visit.competition
    planned = (each for each in rounds_of(competition) if each.status == Round.Status.PLANNED)
    return {
        "competition": slug,
        "title": competition.title,
        "account": account.username,
        "is_open": visit.is_open,
        "closes_at": competition.closes_at,
        "entrants": len(standings(competition)),
        "next_round": next(planned, None),
        **(_of_entrant(visit, visit.entrant) if visit.entrant else {}),
        **_of_assignment(visit),
    }


def _of_entrant(visit: access.Visit, entrant: Entrant) -> dict[str, Any]:
    versions = versions_of(visit, entrant)
    # The one that plays is listed, however many have come since.
    listed = list(dict.fromkeys([*versions[:_LATEST], *versions.filter(status=Version.Status.ACTIVE)]))
    data = {
        "entrant": entrant.name,
        "standstill": entrant.standstill,
        "version_count": versions.count(),
        "versions": [
            vars(version)
            | {
                "is_deleted": version.is_deleted,
                "games": rating.games if rating else 0,
                "elo": rating and rating.elo,
                "score": score_of(version),
            }
            for version, rating in with_ratings(entrant, listed)
        ],
    }
    if row := next((each for each in standings(visit.competition) if each.key == entrant.key), None):
        data |= {name: getattr(row, name) for name in ("rank", "is_settled", "elo", "elo_low", "elo_high")}
    return data


def _of_assignment(visit: access.Visit) -> dict[str, Any]:
    if not (coursework := coursework_of(visit.competition)):
        return {}
    member = visit.member
    data = {
        "deadline": coursework.deadline_for(member),
        "closes_at": coursework.closes_for(member),
        "has_extension": coursework.extension_of(member) is not None,
    }
    if not member:
        return data | {"handed_in": []}
    hand_in = hand_in_of(coursework, member)
    best = hand_in.best
    return data | {
        "handed_in": [
            {"id": each.version.id, "number": each.version.number, "lateness": each.why}
            for each in hand_in.costs
        ],
        "is_chosen": hand_in.is_chosen,
        "score": {"points": best.left, "maximum": score.maximum, "status": score.status}
        if best and (score := score_of(best.version))
        else None,
    }


@router.get("/competitions/{slug}/check", response=answers(CheckTerms))
def get_check(request: HttpRequest, slug: str) -> dict[str, Any]:
    """What an upload is checked by: the settings, the languages and libraries, and the sizes in bytes."""
    competition, limits = visit_of(request, slug).competition, site_limits()
    written = Rules.of(competition).settings.written()
    return {
        "settings": {name: written[name] for name in CHECKED if name in written},
        "languages": competition.languages,
        "libraries": competition.libraries,
        "upload_size": limits.upload_size,
        "unpacked_size": limits.unpacked_size,
    }
