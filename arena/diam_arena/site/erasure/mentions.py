"""Takes erased people's names out of what others wrote: the log, reasons, comments and appeals.

A name may be an ordinary word, like "mark". So people's own words lose only what identifies by itself, and
the log changes only where it is known to hold a name.
"""

import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from django.db.models import Q, QuerySet
from markupsafe import escape

from diam_arena.course.feedback.student import PAGE, PAGE_WITHOUT_GAMES
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import OrganiserAction
from diam_arena.site.courses.models import Extension
from diam_arena.site.erasure.links import LINKS, linked
from diam_arena.site.grades.models import Appeal, Event, Feedback, Grade, Grading, Mark, Outcome, Override
from diam_arena.site.ladder.models import RetryRequest
from diam_arena.site.people.entrants import map_texts
from diam_arena.site.people.models import Entrant, Member

SOMEONE = "someone"
_SHORTEST_ID = 5
"""A shorter id cannot be told from a count, a mark, a move or a version."""
_OF_GRADE = "grade__coursework__competition__community"
_OF_COURSEWORK = "coursework__competition__community"
_BY_PEOPLE: list[tuple[Any, str, str]] = [
    (Entrant, "competition__community", "disqualified_for"),
    (Extension, _OF_COURSEWORK, "reason"),
    (Event, _OF_GRADE, "text"),
    (Appeal, _OF_GRADE, "question answer"),
    (Override, _OF_GRADE, "reason"),
    (Mark, _OF_GRADE, "comment"),
]
"""Each model that holds people's own words, with the way to its community, and those fields."""
_NAME_IN_LOG = re.compile(
    r"(?:removed |reinstated |suspended |restored |issued a reset link for |let .* go on without .*?, of "
    r"|made (?=.* an (?:organiser|ordinary account)$)|disqualified )"
    r"(?![me]-[0-9a-f]{8}|the assignment$)(?P<name>.+?)(?:: .*| an organiser| an ordinary account)?"
)
"""The lines of the log that name someone: those about accounts, and release 2's. All others have keys."""
_QUOTE_IN_LOG = re.compile(r"(?P<lead>disqualified .*?: )(?P<quote>.*)")
_COMPARISON = "of the code is like "
_CELL = re.compile(r"(?<=<td>)[^<]+(?=</td>)")
Change = Callable[[str], str]


def names_of(members: Iterable[Member], accounts: Iterable[Account] = ()) -> Iterator[str]:
    for member in members:
        yield from (member.roster_id, member.roster_name, member.roster_email)
        for name, _, rows in linked(member):
            if fields := LINKS[name].names.split():
                yield from (text for row in rows.values_list(*fields) for text in row)
    for account in accounts:
        yield from (account.username, account.email, account.get_full_name())


def _identifies(name: str) -> bool:
    """Whether a name can be no ordinary word: an address, an id with a digit, or two words or more."""
    has_digit = any(each.isdigit() for each in name)
    return "@" in name or len(name.split()) > 1 or (has_digit and len(name) >= _SHORTEST_ID)


def _spellings(names: Iterable[str]) -> Iterator[str]:
    """Yield each name in lower case, both as "ann lee" and as "lee, ann"."""
    for name in (each.lower() for each in names if each):
        family, comma, given = name.partition(", ")
        yield name
        if comma:
            yield f"{given} {family}"
        elif " " in name:
            given, _, family = name.rpartition(" ")
            yield f"{family}, {given}"


def without(names: Iterable[str], others: Iterable[str] = (), *, after: str = "") -> Change:
    """Return a function that puts "someone" in place of these names, wherever one stands whole `after` that.

    `others` are the names of those who stay, so that erasing ann leaves "Ann Lee" as it is.
    """
    kept = set(_spellings(others))
    gone = {each for each in _spellings(names) if not each.isdigit() or _identifies(each)} - kept
    if not gone:
        return lambda text: text
    longer = {each for each in kept if any(name in each for name in gone)}
    choices = "|".join(map(re.escape, sorted(gone | longer, key=len, reverse=True)))
    pattern = re.compile(
        rf"(?<={re.escape(after)})(?<![\w@-])(?<!\w\.)(?:{choices})(?![\w@-]|\.\w)", re.IGNORECASE
    )
    return lambda text: pattern.sub(lambda found: found[0] if found[0].lower() in kept else SOMEONE, text)


def words_that_stay(names: Collection[str], members: Collection[Member]) -> Iterator[tuple[str, int]]:
    """Yield each word of these names that may be ordinary, with how many of others' texts keep it."""
    homes, texts = [each.community_id for each in members], list[str]()
    for model, way, fields in _BY_PEOPLE:
        rows = model.objects.filter(**{f"{way}__in": homes})
        owner = {_OF_GRADE: "grade__member", _OF_COURSEWORK: "member"}.get(way, "places__member")
        texts += map(" ".join, rows.exclude(**{f"{owner}__in": members}).values_list(*fields.split()))
    texts = list(map(without(filter(_identifies, names)), texts))
    for word in sorted(
        {word for each in names for word in each.lower().replace(",", " ").split() if not _identifies(word)}
    ):
        change = without([word])
        if found := sum(change(text) != text for text in texts):
            yield word, found


def rewrite(rows: QuerySet[Any], fields: str, change: Change) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Change every text in some fields, and return each row that changed, with its new values."""
    changed = []
    for row in list(rows.values("id", *fields.split())):
        if new := {name: now for name, old in row.items() if (now := map_texts(old, change)) != old}:
            rows.model.objects.filter(id=row["id"]).update(**new)
            changed.append((row, new))
    return changed


def _names_in(communities: Collection[int], *, of_all_accounts: bool = False) -> list[str]:
    members = Member.objects.filter(community__in=communities)
    accounts = Account.objects.all() if of_all_accounts else Account.objects.filter(memberships__in=members)
    return list(names_of(members, accounts))


def remove_names(
    names: Collection[str], teams: Collection[str], communities: Collection[int], *, in_whole_log: bool
) -> None:
    """Take a person's names, and their entrants', out of those communities. Their own rows must be gone."""
    others = _names_in(communities, of_all_accounts=in_whole_log)
    sure, every = without(filter(_identifies, names), others), without([*names, *teams], others)

    rivals = Entrant.objects.filter(competition__community__in=communities).values_list("name", flat=True)
    in_retry = without(teams, rivals, after="asked for the games of ")

    def in_log(text: str) -> str:
        text = in_retry(text)
        if (found := _NAME_IN_LOG.fullmatch(text)) and every(found["name"]) == SOMEONE:
            text = text[: found.start("name")] + SOMEONE + text[found.end("name") :]
        return found["lead"] + sure(found["quote"]) if (found := _QUOTE_IN_LOG.fullmatch(text)) else text

    def rows_of(model: Any, way: str) -> Any:
        return model.objects.filter(**{f"{way}__in": communities})

    rewrite(
        OrganiserAction.objects.filter(Q() if in_whole_log else Q(community__in=communities)), "text", in_log
    )
    rewrite(rows_of(RetryRequest, "competition__community"), "outcome", every)
    rewrite(rows_of(Grading, _OF_COURSEWORK), "notes trouble", every)
    rewrite(rows_of(Grade, _OF_COURSEWORK), "attention looked_at", every)
    rewrite(rows_of(Event, _OF_GRADE), "text", without(names, others, after="partner = "))
    for model, way, fields in _BY_PEOPLE:
        for row, new in rewrite(rows_of(model, way), fields, sure):
            if model in (Override, Mark):
                _requote(model.objects.get(id=row["id"]).grade, row[fields], new[fields])


def remove_from_comparisons(names: Collection[str], communities: Collection[int]) -> None:
    """Take names out of the grader's reasons for a look, which say whose code a student's is like."""
    others = _names_in(communities)
    sure, every = without(filter(_identifies, names), others), without(names, others)
    grades = Grade.objects.filter(**{f"{_OF_COURSEWORK}__in": communities})

    def change(text: str) -> str:
        before, comparison, author = text.partition(_COMPARISON)
        return sure(before) + comparison + every(author)

    rewrite(grades, "attention looked_at", change)
    rewrite(Event.objects.filter(grade__in=grades, text__startswith="Took a look: "), "text", change)


def _requote(grade: Grade, old: str, new: str) -> None:
    """Change staff's words in the outcomes that quote them: the grade's own, its partners' and its team's."""
    work = Outcome.objects.filter(member=grade.member_id).values("version")
    whose = Q(member=grade.member_id) | Q(member__in=grade.overrides.values("partner")) | Q(version__in=work)
    outcomes = Outcome.objects.filter(whose, snapshot__coursework=grade.coursework_id)
    for row, _ in rewrite(outcomes, "reason items adjustments", _replacing(old, new)):
        for feedback in Feedback.objects.filter(outcome=row["id"]):
            feedback.archive = _with_cells(
                bytes(feedback.archive), _replacing(str(escape(old)), str(escape(new)))
            )
            feedback.save()


def _replacing(old: str, new: str) -> Change:
    return lambda text: re.sub(rf"(?<!\w){re.escape(old)}(?!\w)", lambda _: new, text)


def _with_cells(archive: bytes, change: Change) -> bytes:
    """Return a feedback zip with its pages' table cells changed. Scripts, styles and games are untouched."""
    data = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as before, zipfile.ZipFile(data, "w") as after:
        for member in before.infolist():
            content = before.read(member)
            if member.filename in (PAGE, PAGE_WITHOUT_GAMES):
                content = _CELL.sub(lambda cell: change(cell[0]), content.decode()).encode()
            after.writestr(member, content)
    return data.getvalue()
