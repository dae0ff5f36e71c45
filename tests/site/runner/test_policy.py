"""The queue's policy, on a made-up clock."""

import random

import pytest

from diam_arena.site.runner.policy import SHORT, SILENCE, TURN, Claim, Policy, Priority, Repute, Ticket

BUILD_LIMIT = 600
TICK = 0.5


class Site:
    """Runs jobs as the policy says. A job that loses its core loses its progress, unless it is wide."""

    def __init__(self, cores=2, games_wait=True):
        self.cores, self.games_wait = cores, games_wait
        self.policy, self.now, self.jobs, self.done, self.games = Policy(), 0.0, {}, {}, 0.0

    def add(self, owner, seconds, priority=Priority.VERDICT, repute=Repute.KNOWN, *, talks=False, **more):
        ticket = Ticket(Claim(owner, priority, repute, **more), self.now)
        self.jobs[ticket] = {"seconds": seconds, "had": 0, "talks": talks}
        return ticket

    def tick(self):
        deal = self.policy.deal(self.jobs, self.cores, self.now, games_wait=self.games_wait, kept=0)
        assert deal.jobs.total() + deal.games == self.cores
        if deal.games:
            self.policy.games_at, self.games = self.now, self.games + TICK * deal.games
        for ticket, job in self.jobs.items():
            if ticket.is_running and ticket not in deal.jobs:
                self.policy.end(ticket, self.now)
                job["had"] *= ticket.claim.is_wide
        for ticket in deal.jobs:
            if not ticket.is_running:
                self.policy.begin(ticket, self.now)
        self.now += TICK
        for ticket, cores in deal.jobs.items():
            job = self.jobs[ticket]
            job["had"] += TICK * cores
            ticket.heard_at = self.now if job["talks"] else ticket.heard_at
            if job["had"] >= job["seconds"]:
                self.policy.end(ticket, self.now)
                self.done[ticket] = self.now
                del self.jobs[ticket]
        return deal

    def run(self, seconds):
        return [self.tick() for _ in range(int(seconds / TICK))][-1]

    def wait_for(self, ticket, meanwhile=lambda: None):
        began = self.now
        while ticket not in self.done:
            assert self.now < began + 7200
            meanwhile()
            self.tick()
        return self.now - began

    def hang(self, number=4, repute=Repute.KNOWN):
        return [self.add(f"hanger {each}", BUILD_LIMIT, repute=repute) for each in range(number)]


@pytest.mark.parametrize("head_start", [0.5, 2, 5, 11, 30, 200, 700])
@pytest.mark.parametrize("games_wait", [False, True])
def test_a_newcomers_quick_check_gets_past_four_hanging_builds_that_came_first(head_start, games_wait):
    site = Site(games_wait=games_wait)
    site.hang()
    site.run(head_start)
    assert site.wait_for(site.add("honest", 2, repute=Repute.NEW, talks=True)) <= 12


@pytest.mark.parametrize("hangers", [1, 4, 8])
@pytest.mark.parametrize("repute", [Repute.KNOWN, Repute.NEW])
@pytest.mark.parametrize("head_start", [30, 200, 700])
def test_a_build_of_ordinary_length_gets_past_hanging_ones(hangers, repute, head_start):
    site = Site()
    site.hang(hangers, repute)
    site.run(head_start)
    assert site.wait_for(site.add("honest", 9, repute=Repute.NEW)) <= 15


@pytest.mark.parametrize("repute", [Repute.KNOWN, Repute.NEW])
def test_a_build_that_came_among_hanging_ones_waits_for_no_long_turn(repute):
    site = Site()
    honest = site.add("honest", 9, repute=Repute.NEW)
    site.hang(8, repute)
    assert site.wait_for(honest) <= 9 * (SHORT + SILENCE)


def test_entrants_who_keep_cancelling_and_sending_again_starve_no_newcomer():
    site, hogs = Site(), {}

    def send_again():
        for owner in ("ann", "bob") * (site.now % 2.5 == 0):
            if old := hogs.get(owner):
                site.policy.end(old, site.now)
                del site.jobs[old]
            hogs[owner] = site.add(owner, BUILD_LIMIT)

    assert site.wait_for(site.add("new", 2, repute=Repute.NEW, talks=True), send_again) <= 2 * TURN


@pytest.mark.parametrize("cores", [2, 3, 8])
def test_long_work_has_half_the_cores_while_games_wait_and_all_when_nothing_does(cores):
    site = Site(cores)
    site.hang(8)
    assert site.run(60).games == cores - cores // 2
    site.games_wait = False
    assert site.tick().jobs.total() == cores


@pytest.mark.parametrize(("head_start", "most"), [(0.5, 4 * (SHORT + TURN) + 100), (5 * TURN, 70 + SHORT)])
def test_a_slow_honest_build_finishes_among_hanging_ones_and_a_stream_of_uploads(head_start, most):
    site = Site()
    site.hang()
    site.run(head_start)
    rust = site.add("rust", 70)
    assert site.wait_for(rust, lambda: site.now % 2 or site.add(site.now, 1.5, talks=True)) <= most


def test_a_build_of_several_turns_finishes_though_shorter_ones_keep_coming():
    site = Site()
    site.wait_for(site.add("slow", 400), lambda: site.now % 200 != 50 or site.add(site.now, 30))


def test_hanging_builds_do_reach_their_limit():
    site = Site()
    assert max(site.wait_for(each) or site.now for each in site.hang()) <= 4 * (TURN + BUILD_LIMIT)


@pytest.mark.parametrize(("seconds", "most"), [(2, 5), (70, TURN + 75)])
def test_new_accounts_cannot_crowd_out_a_known_entrant(seconds, most):
    site = Site()
    site.hang(50, Repute.NEW)
    site.run(20)
    assert site.wait_for(site.add("known", seconds)) <= most


def test_an_entrant_has_one_job_at_a_time_and_its_newest_upload_goes_first():
    site = Site(4, games_wait=False)
    old = [site.add("ann", BUILD_LIMIT, Priority.LATER, age=-each) for each in range(8)]
    assert list(site.run(30).jobs) == [old[-1]]
    assert site.wait_for(site.add("ann", 2, talks=True)) == 2


def test_whoever_has_used_much_lately_waits_for_those_who_have_not():
    site = Site(1, games_wait=False)
    site.wait_for(site.add("heavy", 200))
    site.add("heavy", 1)
    site.now += 1
    light = site.add("light", 1)
    assert list(site.tick().jobs) == [light]


@pytest.mark.parametrize("cores", [1, 2])
def test_endless_visitors_checks_and_games_all_get_on(cores):
    site = Site(cores)
    moves = [site.add(("move", each), 1, Priority.MOVE) for each in range(100)]
    checks = [site.add(each, 1, talks=True) for each in range(100)]
    site.run(60)
    assert min(sum(each in site.done for each in kind) for kind in (moves, checks)) >= 20 and site.games >= 5


def test_a_grading_takes_idle_cores_and_shares_the_long_half_with_newcomers():
    site = Site(games_wait=False)
    grading = site.add("grading", 1200, Priority.SCORE, is_wide=True, talks=True)
    assert site.run(SHORT + 1).jobs[grading] == 2
    site.games_wait = True
    assert site.wait_for(site.add("new", 70, repute=Repute.NEW)) <= TURN + 75
    site.hang(100, Repute.NEW)
    assert site.wait_for(grading) <= 3 * 1200


@pytest.mark.parametrize("seed", range(10))
def test_any_mix_of_work_ends_and_long_work_never_has_over_half_while_other_work_waits(seed):
    chance = random.Random(seed)
    site = Site(cores := chance.choice([2, 3, 4]))
    for _ in range(15):
        seconds, is_wide = chance.choice([1, 2, 20, 70, 300]), chance.random() < 0.2
        priority, repute = chance.choice(list(Priority)[1:]), chance.choice(list(Repute))
        site.add(chance.randrange(8), seconds, priority, repute, is_wide=is_wide, talks=is_wide)
        site.run(chance.choice([1, 10]))
    while site.jobs:
        assert sum(number for ticket, number in site.tick().jobs.items() if ticket.is_long) <= cores // 2
        assert site.now < 7200
    assert len(site.done) == 15
