"""Turns a platform's list of members into changes to the roster, and links the people that they concern.

A person is their subject. An id, address or name that a row shares is only a question for the teacher.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256

from django.db import transaction

from diam_arena.course.platforms.gradebook.names import is_same_person, plain
from diam_arena.site.accounts.identities import address_holders
from diam_arena.site.accounts.models import Account
from diam_arena.site.lti.memberships import Listed
from diam_arena.site.lti.models import AccountLink, CourseLink, MemberLink
from diam_arena.site.people import roster
from diam_arena.site.people.models import Member, Role
from diam_arena.site.people.roster_file import LONGEST_ID, Person
from diam_arena.site.refusals import Refusal
from diam_arena.submissions.layouts.listed import OFF_ROSTER


class _Match(roster.Match):
    @property
    def after(self) -> Person:
        """The row as corrected. It keeps its id, which the teacher's files use."""
        return super().after._replace(id=self.member.roster_id)


class _FreeRows:
    """The rows of the roster that are nobody's on the platform yet."""

    def __init__(self, rows: Sequence[Member], issuer: str) -> None:
        signing_in = AccountLink.objects.filter(issuer=issuer, account__in=[row.account_id for row in rows])
        self._subjects: dict[int | None, str] = dict(signing_in.values_list("account", "subject"))
        self._by_clue = defaultdict(list)
        for row in rows:
            own = Listed(self._subjects.get(row.account_id, ""), "", *roster.person_of(row))
            for clue in self._clues(own):
                self._by_clue[clue].append(row)

    @staticmethod
    def _clues(person: Listed) -> list[tuple[str, str]]:
        clues = {
            "account": person.subject,
            "id": person.known_as.lstrip("0").casefold(),
            "address": person.email,
            "name": " ".join(sorted(map(plain, person.name.split()))),
        }
        return [(kind, text) for kind, text in clues.items() if text.strip()]

    def like(self, person: Listed) -> dict[Member, list[str]]:
        """Return the rows that may be the person's, the likeliest first, with what each has in common."""
        found = defaultdict(list)
        for clue in self._clues(person):
            for row in self._by_clue.get(clue, ()):
                if self._subjects.get(row.account_id, person.subject) == person.subject:
                    found[row].append(clue[0])
        return found


class Comparison:
    """What a platform's list would change. Nothing is written until `apply`."""

    def __init__(self, link: CourseLink, listed: Sequence[Listed]) -> None:
        self._link, self._listed = link, listed
        community = link.course.community
        self.changes = roster.Changes(community)
        self.waiting: list[Listed] = []
        """Those whom a launch has brought, and whose row a teacher has yet to name."""
        self.nameless: list[Listed] = []
        """Those who are left out because nothing tells whether the roster has them already."""
        self.new_staff: list[Listed] = []
        self._people: dict[str, Listed] = {}
        """The people without a link, by their ids in the changes."""
        self._ties = {each.subject: each for each in link.people.select_related("member__account")}
        self._linked = {each.member_id for each in self._ties.values()}
        rows = list(community.members.on_roster().order_by("id"))
        self._ids = {row.roster_id for row in rows} | {""}
        self._addresses = {row.roster_email: row for row in rows}
        self._holders = address_holders(lately=True)
        free = [row for row in rows if row.id not in self._linked]
        self._has_free_students = any(row.role == Role.STUDENT and not row.is_dropped for row in free)
        self._free = _FreeRows(free, link.issuer)
        self._suitors: Counter[Member] = Counter()
        self._active = {each.subject: each for each in listed if each.role}
        for person in self._active.values():
            if tie := self._ties.get(person.subject):
                self._compare_linked(person, tie.member)
            else:
                self._compare_unlinked(person)
        rivalled = {each.person.id for each in self.changes.conflicts if self._suitors[each.member] > 1}
        self.changes.likely = [each for each in self.changes.likely if each not in rivalled]
        listed_rows = {tie.member_id for subject, tie in self._ties.items() if subject in self._active}
        self.changes.absent = [
            row
            for row in rows
            if row.role == Role.STUDENT and not row.is_dropped and row.id not in listed_rows
            if row.id in self._linked or not (self.nameless or row in self._suitors)
        ]

    def _compare_linked(self, person: Listed, row: Member) -> None:
        if not row.roster_id:
            self._suitors.update(self._free.like(person).keys())
            self.waiting += [person] if row.account else []
            return
        match = _Match(Person(row.roster_id, person.name, self._address_for(person, row)), row)
        if row.is_dropped:
            self.changes.returning.append(match)
        elif match.after != match.before:
            self.changes.corrected.append(match)
        else:
            self.changes.unchanged += 1

    def _address_for(self, person: Listed, row: Member) -> str:
        """Return the person's address, unless it is another's. People can often type any address there."""
        holder = self._holders.get(person.email)
        is_another_s = holder and row.account_id and holder.id != row.account_id
        return "" if is_another_s or self._addresses.get(person.email, row) != row else person.email

    def _compare_unlinked(self, person: Listed) -> None:
        rows = self._free.like(person)
        if not (rows or person.known_as or person.name or person.email) and self._has_free_students:
            self.nameless.append(person)
            return
        ids = (person.known_as, person.email, person.subject, sha256(person.subject.encode()).hexdigest())
        fitting = (each for each in ids if len(each) <= LONGEST_ID and not each.startswith(OFF_ROSTER))
        if (own := next((each for each in fitting if each not in self._ids), None)) is None:
            raise Refusal(
                f"Every id that {person.name or person.subject} could have is taken.", "Change one."
            )
        self._ids.add(own)
        self._people[own] = person
        if not rows:
            self.changes.added.append(
                Person(own, person.name, "" if person.email in self._addresses else person.email)
            )
            self.new_staff += [person] if person.role != Role.STUDENT else []
            return
        self._suitors.update(rows.keys())
        row, shared = next(iter(rows.items()))
        doubt = f"They have this in common: {', '.join(shared)}."
        if {row.role, person.role} != {Role.STUDENT}:
            doubt += f" The row has the role of {row.role}, and the platform gives that of {person.role}."
        elif not row.is_dropped and _is_likely(person, row, shared):
            self.changes.likely.append(own)
        if len(rows) > 1:
            doubt += f" The row of {list(rows)[1].name} is like them too."
        self.changes.conflicts.append(
            _Match(Person(own, person.name, self._address_for(person, row)), row, doubt)
        )

    @property
    def left_out(self) -> int:
        return len(self._listed) - len(self._active)

    @property
    def other_roles(self) -> Iterator[tuple[Member, str]]:
        """Yield each member whose role on the platform has changed, and staff who have left it."""
        for subject, tie in self._ties.items():
            role = self._active[subject].role if subject in self._active else ""
            is_news = role not in (tie.role, tie.member.role) and (role or tie.member.role != Role.STUDENT)
            if is_news and not tie.member.is_dropped:
                yield tie.member, role

    @transaction.atomic
    def apply(self, by: Account | None, answers: roster.Answers) -> list[str]:
        """Apply the changes, which were compared in the caller's transaction, and say what was done."""
        chosen = Counter(each.member for each in self.changes.conflicts if each.person.id in answers.same)
        if twice := [row for row, size in chosen.items() if size > 1]:
            raise Refusal(f"Two people are ticked for the row of {twice[0].name}.", "Tick only one.")
        return roster.apply(by, self.changes, answers, self._link_rows)

    def _link_rows(self, added: Mapping[str, Member], settled: Mapping[str, Member]) -> None:
        links = []
        for own, row in {**added, **settled}.items():
            person = self._people[own]
            if own in added and person.role != row.role:
                row.role = person.role
                row.save(update_fields=["role"])
            # The row keeps its role. If the platform's is higher, the person's next launch brings that.
            role = min(row.role, person.role, key=Role.values.index)
            links.append(
                MemberLink(course_link=self._link, member=row, **person._replace(role=role)._asdict())
            )
        MemberLink.objects.bulk_create(links)


def _is_likely(person: Listed, row: Member, shared: Sequence[str]) -> bool:
    """Whether more than a name is the same, and nothing speaks against it."""
    names_differ = person.name and row.roster_name and not is_same_person(person.name, row.roster_name)
    return shared[0] != "name" and not names_differ
