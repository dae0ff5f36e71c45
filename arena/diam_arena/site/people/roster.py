"""Compares a list of people with a community's roster, and applies the changes.

The list may come from a file or from a course platform. A row is changed only where the list surely means the
same person. Anything else is a conflict, which a teacher settles.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from django.db import transaction

from diam_arena.course.platforms.gradebook.names import is_same_person, is_within, plain
from diam_arena.site.accounts.identities import address_holders, identities_of, vouched_address
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import log_action
from diam_arena.site.competitions.models import Community
from diam_arena.site.people import places, records
from diam_arena.site.people.models import Member, Role, new_alias
from diam_arena.site.people.roster_file import Person
from diam_arena.site.people.rules import claim_by_address
from diam_arena.site.refusals import Conflict, Refusal

_FIELDS = ("roster_id", "roster_name", "roster_email")


def person_of(member: Member) -> Person:
    return Person(member.roster_id, member.roster_name, member.roster_email)


class Match(NamedTuple):
    """A person in the list, and the row that is or may be theirs."""

    person: Person
    member: Member
    doubt: str = ""
    """Why the two may be different people, or nothing if they are surely one."""
    may_be_same: bool = True
    """False if the person has another row, so that no answer may give them this one's account and work."""

    @property
    def before(self) -> Person:
        return person_of(self.member)

    @property
    def after(self) -> Person:
        """The row as corrected. An empty cell erases nothing, and nor do an id's lost leading zeros."""
        old, new = self.before, self.person
        is_poorer = old.id.lstrip("0") == new.id or new.id in (new.email, new.name)
        return Person(old.id if is_poorer else new.id, new.name or old.name, new.email or old.email)

    @property
    def is_id_free(self) -> bool:
        """Whether the person could be added as someone else."""
        return self.person.id != self.member.roster_id


@dataclass
class Changes:
    community: Community
    added: list[Person] = field(default_factory=list)
    returning: list[Match] = field(default_factory=list)
    """Those in the list who had been dropped."""
    corrected: list[Match] = field(default_factory=list)
    absent: list[Member] = field(default_factory=list)
    """The students on the roster who are not in the list."""
    conflicts: list[Match] = field(default_factory=list)
    likely: list[str] = field(default_factory=list)
    """The listed ids in conflict that a teacher can confirm all at once."""
    unchanged: int = 0

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.returning or self.corrected or self.absent or self.conflicts)

    @property
    def fingerprint(self) -> str:
        """A text that differs between any two lists of changes that a reader could tell apart."""
        matches = [
            [(each.person, each.member.id, each.before, each.member.role, each.doubt) for each in kind]
            for kind in (self.returning, self.corrected, self.conflicts)
        ]
        absent = [(each.id, person_of(each)) for each in self.absent]
        return sha256(
            ascii((self.community.id, self.added, matches, absent, self.likely)).encode()
        ).hexdigest()


@dataclass(frozen=True)
class Answers:
    """What a teacher decides about a list of changes. A conflict with no answer is left out."""

    same: Collection[str] = ()
    """The listed ids in conflict that do mean the person in the row."""
    other: Collection[str] = ()
    """The listed ids in conflict that are new people."""
    drop: Collection[str] = ()
    """The ids of the absent who are to be dropped."""
    leave_dropped: Collection[str] = ()


def compare(community: Community, people: Sequence[Person]) -> Changes:
    """Work out what a list of people, each with an id of their own, would change. Nothing is written."""
    rows = {row.roster_id: row for row in community.members.on_roster().order_by("id")}
    listed = {person.id: person for person in people}
    unlisted = _Unlisted([row for row in rows.values() if row.roster_id not in listed])
    addresses = _Addresses(rows.values(), people)
    by_name = defaultdict(list)
    for each in rows.values():
        by_name[_name_key(each.roster_name)].append(each)
    changes = Changes(community)
    for person in people:
        if row := rows.get(person.id):
            match = Match(person, row, addresses.doubt(person, row) or _doubt_of_id(person, row))
            if match.doubt and (own := _row_of_their_own(person, row, by_name)):
                match = Match(person, row, _id_would_pass(own, row), may_be_same=False)
        elif row := unlisted.take(person):
            match = Match(person, row, _doubt_of_new_id(person, row))
        else:
            changes.added.append(person)
            continue
        if match.doubt:
            changes.conflicts.append(match)
        elif row.is_dropped:
            changes.returning.append(match)
        elif match.after != match.before:
            changes.corrected.append(match)
        else:
            changes.unchanged += 1
    changes.absent = [row for row in unlisted.left if row.role == Role.STUDENT and not row.is_dropped]
    return changes


def _name_key(name: str) -> str:
    return " ".join(sorted(map(plain, name.split())))


def _row_of_their_own(person: Person, row: Member, by_name: Mapping[str, list[Member]]) -> Member | None:
    """Return another row than the one with a person's id, if it fits their name and address better."""
    for other in by_name.get(_name_key(person.name), ()) if person.name else ():
        has_address = bool(person.email) and person.email == other.roster_email
        could_be = not (person.email and other.roster_email) and not _names_agree(person, row)
        if other != row and (has_address or could_be):
            return other
    return None


def _id_would_pass(own: Member, holder: Member) -> str:
    return (
        f"{own.name} has a row already, with the id {own.roster_id}, and this id is {holder.name}'s. "
        f"If the list is right, first give {holder.name} a spare id on their page, and send the list again."
    )


class _Unlisted:
    """The rows whose id is not in the list, among which may be someone whose id has changed."""

    def __init__(self, rows: Sequence[Member]) -> None:
        self.left = dict.fromkeys(rows)
        self._by_clue: dict[tuple[str, str], list[Member]] = defaultdict(list)
        for row in rows:
            for clue in self._clues(person_of(row)):
                self._by_clue[clue].append(row)

    @staticmethod
    def _clues(person: Person) -> list[tuple[str, str]]:
        clues = {"email": person.email, "id": person.id.lstrip("0").casefold(), "name": plain(person.name)}
        return [(kind, text) for kind, text in clues.items() if text]

    def take(self, person: Person) -> Member | None:
        """Return a row that shares the person's address, most of their id, or their name."""
        for kind, text in self._clues(person):
            for row in self._by_clue.get((kind, text), ()):
                is_namesake = kind == "name" and person.email and row.roster_email
                if row in self.left and not is_namesake:
                    del self.left[row]
                    return row
        return None


class _Addresses:
    """Whose each address is: on the roster, in the list, and by the word of the OpenID provider."""

    def __init__(self, rows: Collection[Member], people: Sequence[Person]) -> None:
        self._on_roster = {row.roster_email: row for row in rows if row.roster_email}
        self._in_list = {person.email for person in people}
        self._holders = address_holders(lately=True)

    def doubt(self, person: Person, row: Member) -> str:
        if person.email in ("", row.roster_email):
            return ""
        if other := self._on_roster.get(person.email):
            return f"That address is in the row of {other.name}."
        if row.roster_email and row.roster_email in self._in_list:
            return "The list gives this row's address to someone else."
        if row.account_id and (holder := self._holders.get(person.email)) and holder.id != row.account_id:
            return "That address belongs to another account than the one that has this row."
        return ""


def _names_agree(person: Person, row: Member) -> bool | None:
    """Whether two names are one, apart from accents, order and a middle name. None if either is missing."""
    if not (person.name and row.roster_name):
        return None
    return is_same_person(person.name, row.roster_name) or is_within(person.name, row.roster_name)


def _doubt_of_id(person: Person, row: Member) -> str:
    has_addresses = bool(person.email and row.roster_email)
    if has_addresses and person.email == row.roster_email:
        return ""
    names_agree = _names_agree(person, row)
    if names_agree is False or (has_addresses and not names_agree):
        return "This id would pass to another person."
    return ""


def _doubt_of_new_id(person: Person, row: Member) -> str:
    if person.email and person.email == row.roster_email:
        is_other = _names_agree(person, row) is False and person.id.lstrip("0") != row.roster_id.lstrip("0")
        return "The address is the same, but the id and the name are not." if is_other else ""
    if person.id.lstrip("0") == row.roster_id.lstrip("0"):
        return _doubt_of_id(person, row) and "The ids differ only in leading zeros."
    return "This may be the same person under another id."


def describe(conflicts: Sequence[Match]) -> str:
    """Name the first few conflicts, for a caller that cannot be shown the list."""
    said = [
        f"The list has {_in_words(each.person)} where the roster has {_in_words(each.before)}. {each.doubt}"
        for each in conflicts[:5]
    ]
    return " ".join([*said, *([f"There are {len(conflicts) - 5:,} more."] if conflicts[5:] else [])])


def _in_words(person: Person) -> str:
    return ", ".join(dict.fromkeys(filter(None, person)))


def unless_stale(changes: Changes, shown: str) -> Changes:
    """Return the changes if they are still those whose fingerprint was `shown`, or raise Conflict."""
    if changes.fingerprint != shown:
        raise Conflict(
            "The roster has changed since this list was made, so nothing was applied.",
            "Send the list again to see what it would change now.",
        )
    return changes


@transaction.atomic
def apply(
    by: Account | None,
    changes: Changes,
    answers: Answers = Answers(),
    on_rows: Callable[[Mapping[str, Member], Mapping[str, Member]], None] = lambda *_: None,
) -> list[str]:
    """Apply changes that were compared in the caller's transaction, and return sentences that say so.

    `on_rows` gets the added rows and the settled ones by their listed ids, before any goes to an account.
    """
    community = changes.community
    settled = [each for each in changes.conflicts if each.person.id in answers.same and each.may_be_same]
    strangers = [
        each.person for each in changes.conflicts if each.person.id in answers.other and each.is_id_free
    ]
    if both := [each.id for each in strangers if each.id in answers.same]:
        raise Refusal(f"{both[0]} is ticked as the same person and as someone else.", "Tick only one.")
    returning = [each for each in changes.returning if each.before.id not in answers.leave_dropped]
    dropped = [row for row in changes.absent if row.roster_id in answers.drop]
    corrected = sum(
        each.after != each.before or each.member.is_dropped for each in [*changes.corrected, *settled]
    )
    old_addresses = _correct(by, [*changes.corrected, *settled, *returning])
    added = _add(community, [*changes.added, *strangers])
    on_rows({row.roster_id: row for row in added}, {each.person.id: each.member for each in settled})
    for row in dropped:
        places.drop(row)
    lost_teams = []
    for row in (each.member for each in [*settled, *returning] if each.member.is_dropped):
        # A list names students, so only a teacher's own decision gives a role back.
        row.role = Role.STUDENT
        lost_teams += places.bring_back(row)
    counts = {
        "added": len(changes.added) + len(strangers),
        "brought back": len(returning),
        "corrected": corrected,
        "dropped": len(dropped),
    }
    done = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    if done:
        log_action(by, f"applied a roster: {done}", community)
    said = [f"The roster is applied: {done}." if done else "The roster is as it was."]
    if left_out := len(changes.conflicts) - len(settled) - len(strangers):
        said.append(f"Left out for a conflict: {left_out:,}.")
    return said + lost_teams + _follow_addresses(by, community, old_addresses)


def _correct(by: Account | None, matches: Sequence[Match]) -> dict[Member, str]:
    """Correct rows, and return the old address of each that now has another."""
    old_addresses = {
        each.member: each.before.email for each in matches if each.before.email != each.after.email
    }
    for match in matches:
        row = match.member
        if what := [
            name
            for name, old, new in zip(Person._fields, match.before, match.after, strict=True)
            if old != new
        ]:
            log_action(by, f"corrected the {' and '.join(what)} of {row.key}", row.community)
        row.roster_id, row.roster_name, row.roster_email = match.after
        row.save(update_fields=_FIELDS)
    return old_addresses


def _add(community: Community, people: Sequence[Person]) -> list[Member]:
    taken, rows = set(community.members.values_list("alias", flat=True)), []
    for person in people:
        taken.add(alias := new_alias(taken))
        rows.append(Member(community=community, alias=alias, **dict(zip(_FIELDS, person, strict=True))))
    return Member.objects.bulk_create(rows)


def _follow_addresses(by: Account | None, community: Community, old: Mapping[Member, str]) -> list[str]:
    """Let rows go to the accounts that have their addresses, and say which rows a teacher should check."""
    holders = address_holders(lately=True)
    notes = [_reconsider(by, row, address, holders) for row, address in old.items()]
    unclaimed = set(community.members.filter(account=None).values_list("roster_email", flat=True))
    for address in unclaimed & holders.keys():
        claim_by_address(holders[address], address)
    return list(filter(None, notes))


def _reconsider(by: Account | None, row: Member, old_address: str, holders: Mapping[str, Account]) -> str:
    """Release a row that an account holds by an address which it no longer has, and say what became of it.

    The person may only have a new address. So the row stays theirs unless the old address is now another
    row's, or the new one is another account's.
    """
    account, known_as = row.account, row.roster_id
    own = set(map(vouched_address, identities_of(account))) if account else set()
    if not old_address or old_address not in own or row.roster_email in own:
        return ""
    is_another_s = holders.get(row.roster_email, account) != account
    has_passed_on = row.community.members.filter(roster_email=old_address).exists()
    if row.role == Role.TEACHER or not (is_another_s or has_passed_on):
        return f"{known_as} stays with the account {account}, which has its old address: check that."
    log_action(by, f"took the row of {records.release(row).key} from its account", row.community)
    return (
        f"{known_as} is no longer with the account {account}, which has its old address. "
        "That account keeps its uploads, and any marks and overrides."
    )
