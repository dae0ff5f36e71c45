"""Making and changing a competition, its house bots, and its terms in words."""

from collections.abc import Collection

from diam_arena.bots.builds import library_rules
from diam_arena.bots.starters import LANGUAGES as LANGUAGES
from diam_arena.settings import Settings
from diam_arena.site.competitions.models import Competition
from diam_arena.site.limits import megabytes, site_limits
from diam_arena.text import span

FIRST_HOUSE_BOTS = ("random", "greedy", "mirror", "lookahead")


def house_bots(competition: Competition) -> list[str]:
    playing = competition.entrants.filter(is_house_bot=True, is_withdrawn=False)
    return list(playing.order_by("id").values_list("key", flat=True))


def set_house_bots(competition: Competition, names: Collection[str]) -> None:
    """Make these the competition's house bots. One that is left out is withdrawn, and keeps its games."""
    competition.entrants.filter(is_house_bot=True).exclude(key__in=names).update(is_withdrawn=True)
    for name in names:
        fields = {"name": name, "is_house_bot": True, "is_withdrawn": False}
        entrant, _ = competition.entrants.update_or_create(key=name, defaults=fields)
        if not entrant.versions.exclude(status="rejected").exists():
            entrant.versions.create()


def languages_of(competition: Competition) -> dict[str, str]:
    return {key: title for key, title in LANGUAGES.items() if key in (competition.languages or LANGUAGES)}


def terms_of(competition: Competition) -> list[tuple[str, str]]:
    """Return a competition's settings in words, each after its label."""
    rules, limits = Settings.parse(competition.rules), site_limits()
    terms = {
        "Players": str(rules.players),
        "Time for a move": rules.move_time and span(rules.move_time / 1000),
        "Game clock": rules.clock and "{}, plus {} a move".format(*(span(ms / 1000) for ms in rules.clock)),
        "Time to start": rules.start_time and span(rules.start_time / 1000),
        "Memory": rules.memory and megabytes(rules.memory),
        "Openings": "none: the board starts empty" if rules.book == "none" else f"the {rules.book} book",
        "Longest game": f"{rules.max_plies} plies",
        "Languages": ", ".join(languages_of(competition).values()) if competition.languages else "any",
        "Python packages": ", ".join(("the SDK", *(rules.packages or ()))),
        **{
            f"{title} libraries": library_rules.in_words(competition.libraries, language)
            for language, title in languages_of(competition).items()
            if language in library_rules.EXAMPLES
        },
        "People to an entrant": f"up to {competition.team_size}",
        "Uploads": f"{limits.uploads_an_hour} an hour, of up to {megabytes(limits.upload_size)} each",
        "Unpacked size": f"up to {megabytes(limits.unpacked_size)}",
        "Unrated matches": f"{limits.matches_an_hour} an hour",
    }
    return [(label, str(value)) for label, value in terms.items() if value]
