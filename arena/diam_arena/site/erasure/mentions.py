"""Takes erased people's names out of what others wrote: the log, reasons, comments and appeals."""

import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from django.db.models import Q, QuerySet
from markupsafe import escape

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import OrganiserAction
from diam_arena.site.courses.models import Extension
from diam_arena.site.erasure.links import LINKS, linked
from diam_arena.site.grades.models import Appeal, Event, Feedback, Grade, Grading, Mark, Outcome, Override
from diam_arena.site.ladder.models import RetryRequest
from diam_arena.site.people.entrants import map_texts
from diam_arena.site.people.models import Entrant, Member

SOMEONE = "someone"
_SHORTEST_NUMBER = 5
"""An id with fewer digits cannot be told from a count or a mark."""
_OF_GRADE = "grade__coursework__competition__community"
_OF_COURSEWORK = "coursework__competition__community"
_WORDS: list[tuple[Any, str, str]] = [
    (Entrant, "competition__community", "disqualified_for"),
    (RetryRequest, "competition__community", "outcome"),
    (Extension, _OF_COURSEWORK, "reason"),
    (Grading, _OF_COURSEWORK, "notes trouble"),
    (Grade, _OF_COURSEWORK, "attention looked_at"),
    (Event, _OF_GRADE, "text"),
    (Appeal, _OF_GRADE, "question answer"),
]
"""Each model that holds free words, with the way to its community, and those fields."""
Change = Callable[[str], str]


def names_of(members: Iterable[Member], accounts: Iterable[Account] = ()) -> Iterator[str]:
    for member in members:
        yield from (member.roster_id, member.roster_name, member.roster_email)
        for name, _, rows in linked(member):
            if fields := LINKS[name].names.split():
                yield from (text for row in rows.values_list(*fields) for text in row)
    for account in accounts:
        yield from (account.username, account.email, account.get_full_name())


def without(names: Iterable[str], others: Iterable[str] = ()) -> Change:
    """Return a function that puts "someone" in place of these names, wherever one stands whole.

    `others` are the names of those who stay, so that erasing ann leaves "Ann Lee" as it is.
    """
    kept = {each.lower() for each in others if each}
    gone = {each.lower() for each in names if each and not (each.isdigit() and len(each) < _SHORTEST_NUMBER)}
    if not (gone := gone - kept):
        return lambda text: text
    longer = {each for each in kept if any(name in each for name in gone)}
    choices = "|".join(map(re.escape, sorted(gone | longer, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w@-])(?<!\w\.)(?:{choices})(?![\w@-]|\.\w)", re.IGNORECASE)
    return lambda text: pattern.sub(lambda found: found[0] if found[0].lower() in kept else SOMEONE, text)


def rewrite(rows: QuerySet[Any], fields: str, change: Change) -> list[tuple[Any, Any]]:
    """Change every text in some fields, and return each value that changed, as it was and as it is."""
    changed = []
    for row in list(rows.values("id", *fields.split())):
        if new := {name: now for name, old in row.items() if (now := map_texts(old, change)) != old}:
            rows.model.objects.filter(id=row["id"]).update(**new)
            changed += [(row[name], now) for name, now in new.items()]
    return changed


def remove_names(names: Collection[str], communities: Collection[int], *, in_whole_log: bool = False) -> None:
    """Take names out of all the words of those communities. Call it once the people's own rows are gone."""
    members = Member.objects.filter(community__in=communities)
    accounts = Account.objects.all() if in_whole_log else Account.objects.filter(memberships__in=members)
    change = without(names, names_of(members, accounts))
    rewrite(
        OrganiserAction.objects.filter(Q() if in_whole_log else Q(community__in=communities)), "text", change
    )
    for model, way, fields in _WORDS:
        rewrite(model.objects.filter(**{f"{way}__in": communities}), fields, change)
    for model, field in ((Override, "reason"), (Mark, "comment")):
        for old, new in set(
            rewrite(model.objects.filter(**{f"{_OF_GRADE}__in": communities}), field, change)
        ):
            _requote(Outcome.objects.filter(member__community__in=communities), old, new)


def _requote(outcomes: QuerySet[Outcome], old: str, new: str) -> None:
    """Change staff's words where classmates' grades quote them. A name elsewhere there is chance."""
    for number in list(outcomes.values_list("id", flat=True)):
        one = Outcome.objects.filter(id=number)
        if rewrite(one, "reason items adjustments", lambda text: text.replace(old, new)):
            for feedback in Feedback.objects.filter(outcome=number):
                feedback.archive = _replaced(bytes(feedback.archive), escape(old), escape(new))
                feedback.save()


def _replaced(archive: bytes, old: str, new: str) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as before, zipfile.ZipFile(data, "w") as after:
        for member in before.infolist():
            after.writestr(member, before.read(member).replace(old.encode(), new.encode()))
    return data.getvalue()
