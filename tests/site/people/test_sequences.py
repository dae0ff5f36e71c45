"""Whatever is done to people and teams, in whatever order, nobody loses an upload and nobody gains one."""

from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from diam_arena.site import access
from diam_arena.site.access import Visit
from diam_arena.site.accounts.models import Account
from diam_arena.site.people import members, roster, rules, teams
from diam_arena.site.people.entrants import enter
from diam_arena.site.people.models import Place
from diam_arena.site.people.roster_file import Person
from diam_arena.site.refusals import Refusal
from diam_arena.site.uploads.models import Version
from tests.site.people.school import enrol, make_course

IDS = "1234"
STEPS = 100


class Class:
    """Acts on a course at random, and keeps its own account of who is staff and who is in which team.

    An action changes that account only once the site has accepted it. So a refusal must change nothing.
    """

    def __init__(self, chance):
        self.chance, self.community = chance, make_course(admission="invitation")
        self.hw1 = self.community.competitions.get()
        self.teacher = Visit(enrol(self.community, "tina", role="teacher").account, self.hw1)
        self.accounts = [Account.objects.create(username=name) for name in ("ann", "bo", "cy", "di")]
        self.present, self.staff, self.team, self.kept, self.uploads = set(), set(), {}, {}, []
        self.send_roster(IDS)
        for account in self.accounts[:3]:
            self.join_by_link(account)

    def visit(self, account):
        return Visit(account, self.hw1)

    def record(self, account):
        return members.member_numbered(self.community, getattr(self.visit(account).record, "id", 0))

    def pick(self, options):
        if not (options := list(options)):
            raise Refusal("There is nothing to choose from.")
        return self.chance.choice(options)

    def moved(self, account, entrant):
        old = self.team.pop(account, None)
        if old and not self.others_in(old, account) and old not in self.kept:
            self.kept[old] = account
        if entrant:
            self.team[account] = entrant
            self.kept.pop(entrant, None)

    def others_in(self, entrant, account):
        return {each for each in self.present - {account} if self.team.get(each) == entrant}

    def returned(self, account):
        """They are in their team again, unless it has filled up."""
        entrant = self.team.get(account)
        if account not in self.present and entrant:
            if len(self.others_in(entrant, account)) >= self.hw1.team_size:
                self.sent_back(account)
            else:
                self.kept.pop(entrant, None)
        self.present.add(account)

    def sent_back(self, account):
        """They are in an entrant that they were the last to leave, if there is one, and else in none."""
        now = self.record(account).entrant_in(self.hw1)
        assert now in ([each for each, owner in self.kept.items() if owner == account] or [None])
        self.moved(account, now)

    def upload(self, account):
        entrant = enter(self.visit(account))
        if account not in self.team:
            assert self.kept.get(entrant) == account or not entrant.versions.exists()
            self.moved(account, entrant)
        assert entrant == self.team[account]
        self.uploads.append((entrant.versions.create(uploaded_by=account), account, entrant))

    def join_by_link(self, account):
        rules.accept(account, self.community.invitation)
        self.present.add(account)

    def claim(self, account):
        row = self.pick(self.community.members.filter(account=None, places=None, role="student"))
        rules.accept(account, row.invitation)
        if account not in self.present:
            self.staff.discard(account)
        self.returned(account)

    def join_team(self, account):
        rules.accept(account, (entrant := self.pick(self.hw1.entrants.all())).invitation)
        self.moved(account, entrant)

    def leave(self, account):
        teams.leave(self.visit(account))
        self.sent_back(account)

    def remove_mate(self, account):
        mate = self.pick(self.visit(account).own_entrant().members)
        teams.remove(self.visit(account), mate.id)
        self.sent_back(mate.account)

    def mend(self, account):
        entrant = self.pick([None, *self.hw1.entrants.all()])
        teams.set_entrant(self.teacher, self.record(account), entrant)
        if entrant:
            self.moved(account, entrant)
        elif account in self.team:
            self.sent_back(account)

    def drop_or_restore(self, account):
        members.set_dropped(self.teacher, self.record(account), account in self.present)
        if account in self.present:
            self.present.remove(account)
        else:
            self.returned(account)

    def change_role(self, account):
        members.set_role(
            self.teacher, self.record(account), "student" if account in self.staff else "assistant"
        )
        self.staff ^= {account}

    def send_roster(self, ids):
        ids = ids if isinstance(ids, str) else self.chance.sample(IDS, 3)
        changes = roster.compare(self.community, [Person(each, "", "") for each in ids])
        roster.apply(None, changes, roster.Answers(drop=IDS))
        self.present -= {each.account for each in changes.absent}
        for account in filter(None, (each.member.account for each in changes.returning)):
            self.staff.discard(account)
            self.returned(account)

    def free_row(self, account):
        members.move(self.teacher, self.record(account), None, with_work=False)
        self.present.discard(account)
        self.staff.discard(account)

    def change_account(self, account):
        new = Account.objects.create(username=f"new{Account.objects.count()}")
        members.move(self.teacher, self.record(account), new, with_work=True)
        self.accounts.append(new)
        for group in (self.present, self.staff):
            if account in group:
                group ^= {account, new}
        self.team = {new if each == account else each: entrant for each, entrant in self.team.items()}
        self.kept = {entrant: new if each == account else each for entrant, each in self.kept.items()}

    def check(self):
        visits = [self.visit(each) for each in self.accounts]
        for version, uploader, entrant in self.uploads:
            team = {each for each in self.present if self.team.get(each) == entrant}
            assert {each.account for each in visits if each.sees_version(version)} == (
                {uploader} | team | (self.staff & self.present)
            )
        behind = {self.team[each] for each in self.present if each in self.team}
        assert set(self.hw1.entrants.eligible()) == behind
        assert all(each.members.count() <= self.hw1.team_size for each in behind)
        kept = Place.objects.filter(state="kept").exclude(member__account=None)
        assert {each.entrant: each.member.account for each in kept} == self.kept
        assert Place.objects.current().count() == len(self.team)


ACTIONS = [
    *[Class.upload, Class.join_team] * 3,
    *[Class.leave, Class.remove_mate, Class.claim, Class.drop_or_restore] * 2,
    *[
        Class.join_by_link,
        Class.mend,
        Class.change_role,
        Class.send_roster,
        Class.free_row,
        Class.change_account,
    ],
]


@pytest.mark.parametrize("seed", range(3))
def test_an_upload_is_within_reach_of_its_uploader_its_team_and_the_staff_alone(site, seed):
    course, done = Class(chance := Random(seed)), Counter()
    for _ in range(STEPS):
        action = chance.choice(ACTIONS)
        with suppress(Refusal):
            action(course, chance.choice(course.accounts))
            done[action] += 1
        course.check()
    assert len(done) >= 8 and Version.objects.count() == len(course.uploads) > 3
    for version, uploader, _ in course.uploads:
        visit, found = access.visit_version(uploader, version.id)
        visit.require_version(found)
