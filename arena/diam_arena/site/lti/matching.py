"""Turns a platform's list of members into changes to the roster, and links the people that they concern.

A person is their subject. An id, address or name that a row shares is only a question for the teacher.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from hashlib import sha256

from django.db import transaction

from diam_arena.course.platforms.gradebook.names import is_same_person, plain
from diam_arena.site.accounts.identities import address_holders
from diam_arena.site.accounts.models import Account
from diam_arena.site.lti.memberships import Listed
from diam_arena.site.lti.models import AccountLink, CourseLink, MemberLink
from diam_arena.site.lti.roles import follow_role, lower_of
from diam_arena.site.people import records, roster
from diam_arena.site.people.models import Member, Role
from diam_arena.site.people.roster_file import LONGEST_ID, Person
from diam_arena.site.refusals import Refusal
from diam_arena.submissions.layouts.listed import OFF_ROSTER

_IN_USE = "The row has an account, work or grades, which this list does not move."
_MOVE_IT = "If it is the same person, move the row to their account on its page under People."


class _Match(roster.Match):
    @property
    def after(self) -> Person:
        """The row as corrected. It keeps its id, which the teacher's files use."""
        return super().after._replace(id=self.member.roster_id)


class _FreeRows:
    """The rows of the roster that are nobody's on the platform yet."""

    def __init__(self, rows: Sequence[Member], subjects: Mapping[int | None, str]) -> None:
        """Index rows. `subjects` says who signs in to each account, by its id."""
        self._subjects = subjects
        self._by_clue = defaultdict(list)
        for row in rows:
            for clue in self._clues(Listed("", "", *roster.person_of(row))):
                self._by_clue[clue].append(row)

    @staticmethod
    def _clues(person: Listed) -> list[tuple[str, str]]:
        clues = {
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

    def __init__(self, link: CourseLink, listed: Sequence[Listed], *, is_whole: bool = True) -> None:
        """Compare a list. Nobody is absent from one that is not whole."""
        self._listed, self._course_link, self.is_whole = listed, link, is_whole
        community = link.course.community
        self.changes = roster.Changes(community)
        self.nameless: list[Listed] = []
        """Those who are left out because nothing tells whether the roster has them already."""
        self.new_staff: list[Listed] = []
        self._people: dict[str, Listed] = {}
        """The people without a row, by their ids in the changes."""
        self._links = {each.subject: each for each in link.people.select_related("member__account")}
        rows = list(community.members.on_roster().order_by("id"))
        self._active = {each.subject: each for each in listed if each.role}
        signing_in = AccountLink.objects.filter(issuer=link.issuer, account__memberships__community=community)
        subjects: dict[int | None, str] = dict(signing_in.values_list("account", "subject"))
        self._linked = {each.member_id for each in self._links.values()}
        for row in rows:
            # Someone who signs in to a row's account has proved that it is theirs.
            proven = self._active.get(subjects.get(row.account_id, ""))
            if proven and proven.subject not in self._links and row.id not in self._linked:
                self._links[proven.subject] = MemberLink(course_link=link, member=row, **proven._asdict())
                self._linked.add(row.id)
        self._ids = {row.roster_id for row in rows} | {""}
        self._addresses = {row.roster_email: row for row in rows}
        self._holders = address_holders(lately=True)
        free = [row for row in rows if row.id not in self._linked]
        self._has_free_students = any(row.role == Role.STUDENT and not row.is_dropped for row in free)
        self._free = _FreeRows(free, subjects)
        self._suitors: Counter[Member] = Counter()
        for person in self._active.values():
            known = self._links.get(person.subject)
            if known and known.member.roster_id:
                self._compare_with_row(person, known.member)
            elif known is None:
                self._look_for_row(person, None)
            elif known.member.account:
                self._look_for_row(person._replace(role=known.role), known.member)
        rivalled = {each.person.id for each in self.changes.conflicts if self._suitors[each.member] > 1}
        self.changes.likely = [each for each in self.changes.likely if each not in rivalled]
        listed_rows = {each.member_id for subject, each in self._links.items() if subject in self._active}
        self.changes.absent = [
            row
            for row in rows
            if is_whole and row.role == Role.STUDENT and not row.is_dropped and row.id not in listed_rows
            if row.id in self._linked or not (self.nameless or row in self._suitors)
        ]

    def _compare_with_row(self, person: Listed, row: Member) -> None:
        match = _Match(Person(row.roster_id, person.name, self._address_for(person, row)), row)
        if row.is_dropped:
            self.changes.returning.append(match)
        elif match.after != match.before:
            self.changes.corrected.append(match)
        else:
            self.changes.unchanged += 1

    def _address_for(self, person: Listed, row: Member | None) -> str:
        """Return the person's address, unless it is another's. People can often type any address there."""
        holder = self._holders.get(person.email)
        is_another_s = holder and row and row.account_id and holder.id != row.account_id
        return "" if is_another_s or self._addresses.get(person.email, row) != row else person.email

    def _look_for_row(self, person: Listed, member: Member | None) -> None:
        """Propose a row for someone who has none. If a launch has brought them, they are a `member`."""
        rows = self._free.like(person)
        if not (rows or member or person.known_as or person.name or person.email) and self._has_free_students:
            self.nameless.append(person)
            return
        # An address is never the id: it may be a classmate's, and a file would then take the row for theirs.
        ids = (person.known_as, person.subject, sha256(person.subject.encode()).hexdigest())
        fitting = (each for each in ids if len(each) <= LONGEST_ID and not each.startswith(OFF_ROSTER))
        if (own := next((each for each in fitting if each not in self._ids), None)) is None:
            raise Refusal(
                f"Every id that {person.name or person.subject} could have is taken.", "Change one."
            )
        self._ids.add(own)
        self._people[own] = person
        if not rows:
            self.changes.added.append(Person(own, person.name, self._address_for(person, member)))
            self.new_staff += [person] if person.role != Role.STUDENT and not member else []
            return
        self._suitors.update(rows.keys())
        row, shared = next(iter(rows.items()))
        doubt = f"They have this in common: {', '.join(shared)}."
        if member and _is_in_use(row):
            doubt += f" {_IN_USE} {_MOVE_IT}"
        elif {row.role, person.role} != {Role.STUDENT}:
            doubt += f" The row has the role of {row.role}, and the platform gives that of {person.role}."
        elif not row.is_dropped and _is_likely(person, row, shared):
            self.changes.likely.append(own)
        if len(rows) > 1:
            doubt += f" The row of {list(rows)[1].name} is like them too."
        self.changes.conflicts.append(
            _Match(Person(own, person.name, self._address_for(person, row)), row, doubt)
        )

    @property
    def left_out(self) -> list[Listed]:
        return [each for each in self._listed if not each.role]

    @property
    def other_roles(self) -> Iterator[tuple[Member, str]]:
        """Yield each member whose role on the platform has changed, and staff who have left it."""
        for subject, known in self._links.items() if self.is_whole else ():
            member, role = known.member, self._active[subject].role if subject in self._active else ""
            is_news = role not in (known.role, member.role) and (role or member.role != Role.STUDENT)
            # Moodle lists a non-editing teacher as a learner, and launches them as an instructor.
            is_moodle_s = (role, known.role, member.given_role) == (
                Role.STUDENT,
                Role.TEACHER,
                Role.ASSISTANT,
            )
            if is_news and not (is_moodle_s or member.is_dropped):
                yield member, role

    @transaction.atomic
    def apply(self, by: Account | None, answers: roster.Answers) -> list[str]:
        """Apply the changes, which were compared in the caller's transaction, and say what was done."""
        chosen = Counter(each.member for each in self.changes.conflicts if each.person.id in answers.same)
        if twice := [row for row, size in chosen.items() if size > 1]:
            raise Refusal(f"Two people are ticked for the row of {twice[0].name}.", "Tick only one.")
        for each in self.changes.conflicts:
            is_here = self._people[each.person.id].subject in self._links
            if each.person.id in answers.same and is_here and _is_in_use(each.member):
                raise Refusal(f"{each.member.name}: {_IN_USE}", _MOVE_IT)
        return roster.apply(by, self.changes, answers, self._link_rows)

    def _link_rows(self, added: Mapping[str, Member], settled: Mapping[str, Member]) -> None:
        for proven in (each for each in self._links.values() if each.id is None):
            follow_role(proven, lower_of(proven.member.role, proven.role))
        for own, row in {**added, **settled}.items():
            person = self._people[own]
            if own in added:
                # Someone who was in conflict was shown with the address that they would have in that row.
                row.role = person.role
                row.roster_email = "" if row.roster_email in self._addresses else row.roster_email
                row.save(update_fields=["role", "roster_email"])
            if known := self._links.get(person.subject):
                # The row brings no rights, unless a teacher gave it them.
                row.role = row.given_role or lower_of(row.role, known.member.given_role or known.role)
                assert known.member.account is not None
                # The row is merged away, and the caller still reads its own object.
                row.is_dropped = False
                records.link_account(copy(row), known.member.account)
            else:
                # The row may be another account's, so a higher role waits for the person's own launch.
                new = MemberLink(course_link=self._course_link, member=row, **person._asdict())
                follow_role(new, lower_of(row.role, person.role))


def _is_in_use(row: Member) -> bool:
    """Whether joining a row to someone who is here already would move something that cannot be moved back."""
    return bool(row.account_id) or row.places.exists() or row.grades.exists()


def _is_likely(person: Listed, row: Member, shared: Sequence[str]) -> bool:
    """Whether more than a name is the same, and nothing speaks against it."""
    names_differ = person.name and row.roster_name and not is_same_person(person.name, row.roster_name)
    return shared[0] != "name" and not names_differ
