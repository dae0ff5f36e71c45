"""The queue in the real loop, with builds that hang until they are stopped."""

import threading
from collections import Counter
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.test import Client
from django.utils import timezone

from diam_arena.bots.builds.program import Program
from diam_arena.engine.executor import JobTimeout, Stoppable, stopped
from diam_arena.errors import MachineError
from diam_arena.site.accounts.models import Account
from diam_arena.site.rounds.models import Round
from diam_arena.site.rounds.patience import Patience
from diam_arena.site.runner import policy, queue
from diam_arena.site.runner.lent import Lent
from diam_arena.site.runner.models import RunnerStatus
from diam_arena.site.runner.policy import Repute
from diam_arena.site.runner.repute import reputes
from diam_arena.site.runner.status import status_of
from diam_arena.site.uploads.models import Version
from tests.engine.fakes import FakeExecutor, done
from tests.site.world import browser_of, join, notes, program_of, submit


def endless(among):
    future = Stoppable(lambda: among.remove(future) or future.set_exception(stopped()))
    among.append(future)
    return future


@pytest.fixture
def hanging(club, monkeypatch):
    """The checks under way of bots that say `hangs`."""
    under_way, run = [], club.executor.run

    def maybe_hang(source, *more):
        return endless(under_way) if "hangs" in (source.folder / "bot.py").read_text() else run(source, *more)

    monkeypatch.setattr(club.executor, "run", maybe_hang)
    monkeypatch.setattr(policy, "SILENCE", 0.2)
    monkeypatch.setattr("diam_arena.site.rounds.jobs.make_openings", lambda *_: ([], 0))
    return under_way


def status(version):
    return Version.objects.get(id=version.id).status


def with_owner(version):
    account = Account.objects.create_user(version.entrant.name)
    join(account, version.entrant)
    return account


def lose_patience(club):
    club.loop._bots.build_seconds = 0.01


def plan_round(club):
    return club.main.rounds.create(number=1, format="round-robin", openings=1, cut_off=timezone.now())


def field_of(club, round):
    club.until(lambda: round.refresh_from_db() or round.finished_at)
    played = round.entries.exclude(rank=None).filter(entrant__is_house_bot=False)
    return set(played.values_list("version", flat=True))


def test_an_honest_upload_is_checked_and_rated_beside_hanging_builds(club, hanging):
    for name in "abcd":
        club.upload(name, f"{name} hangs")
    club.until(lambda: len(hanging) == 2)
    honest = club.decided(club.upload("ann"))
    club.until(lambda: (rating := club.rating(honest)) and rating.games >= 20)
    assert Version.objects.undecided().count() == 4 and not club.loop.troubles.text()


@pytest.mark.parametrize("how", ["disqualified", "dropped", "suspended"])
def test_work_ends_with_its_owners_standing_and_goes_on_when_that_is_undone(club, hanging, how):
    version = club.upload("ann", "hangs")
    account = with_owner(version)
    rows, field, value, before = {
        "disqualified": (club.main.entrants.filter(key="ann"), "disqualified_for", "Copied", ""),
        "dropped": (account.memberships, "is_dropped", True, False),
        "suspended": (Account.objects, "is_active", False, True),
    }[how]
    club.until(lambda: hanging and status(version) == "checking")
    rows.update(**{field: value})
    club.until(lambda: not hanging)
    assert status(version) == "waiting"
    organiser = browser_of(Account.objects.create_user("olga", is_organiser=True))
    assert "is kept, but is not checked" in organiser.get(f"/c/main/versions/{version.id}").text
    rows.update(**{field: before})
    club.until(lambda: hanging)


def test_an_owner_cancels_twice_and_changes_their_mind(club, hanging):
    first = club.decided(club.upload("ann"))
    version, ann = club.upload("ann", "hangs"), browser_of(with_owner(first))
    page, api = f"/c/main/versions/{version.id}", f"/api/v1/versions/{version.id}"
    club.until(lambda: hanging)
    assert f"{page}/cancel" in ann.get(page).text
    shown = submit(ann, page, f"{page}/cancel")
    assert "is cancelled" in notes(shown) and f"v{first.number} goes on playing" in shown.text
    club.until(lambda: not hanging)
    program = program_of("ann")
    answer = program.post(f"{api}/cancel").json()
    assert (answer["status"], answer["is_cancelled"]) == ("rejected", True)
    assert program.post(f"{api}/check").json()["uploaded_at"] == answer["uploaded_at"]
    club.until(lambda: hanging)
    for action in ("cancel", "check"):
        assert program.post(f"/api/v1/versions/{first.id}/{action}").status_code == 409
    assert status(first) == "active" and not club.main.actions.exists()


def test_a_round_waits_one_limit_for_eight_hanging_uploads_and_plays_the_last_that_passed(club, hanging):
    passed = club.decided(club.upload("ann"))
    hung = [club.upload("ann", f"hangs {number}").id for number in range(8)]
    honest = club.upload("bob")
    round = plan_round(club)
    club.decided(honest)
    club.until(lambda: round.refresh_from_db() or round.awaited == hung[-1:])
    lose_patience(club)
    assert field_of(club, round) == {passed.id, honest.id}
    assert round.passed_over == hung == sorted(each.id for each in Version.objects.undecided())


def test_a_round_passes_over_only_those_who_have_had_a_turn(club):
    def passed_over_after(seconds, **used):
        now[0] += seconds
        bots.queue.spent.update(used)
        patience.wait_for(round, [each.id for each in uploads.values() if each.id not in round.passed_over])
        round.refresh_from_db()
        return {name for name, each in uploads.items() if each.id in round.passed_over}

    for name in ("queued", "slow", "overran", "unlucky"):
        Version.objects.filter(id=club.upload(name).id).update(status="active")
    uploads = {
        name: club.upload(name, "2")
        for name in ("queued", "slow", "overran", "unlucky", "new1", "new2", "tried before")
    }
    errors = {(Version, uploads["unlucky"].id): OSError(), (Version, uploads["overran"].id): JobTimeout("")}
    earlier = {(Version, uploads["tried before"].id)}
    work = SimpleNamespace(spent=Counter(), error_of=errors.get, has_had_its_short_turn=earlier.__contains__)
    bots, now = SimpleNamespace(queue=work, troubles=club.loop.troubles, build_seconds=600), [0]
    round, patience = plan_round(club), Patience(bots, lambda: now[0])
    assert passed_over_after(0) == passed_over_after(599, slow=15, new1=15, unlucky=500) == set()
    gone = passed_over_after(1)
    assert gone == passed_over_after(5000) == {"slow", "overran", "new1", "tried before"}
    # Once the machine is mended, its victim's wait begins.
    errors.clear()
    assert passed_over_after(599, unlucky=599) == gone
    assert passed_over_after(1) == gone | {"unlucky"}


@pytest.mark.parametrize("build", ["fails", "hangs", "meets trouble"])
def test_a_frozen_bot_that_stops_building_is_passed_over_unless_the_machine_is_at_fault(club, hanging, build):
    ann, bob = (club.decided(club.upload(name)) for name in ("ann", "bob"))
    club.restart()
    enter, tries = club.executor.enter, []

    def broken(source):
        if source.name != "ann":
            return enter(source)
        tries.append(source)
        if build == "meets trouble":
            raise MachineError("The compiler does not work.")
        failed = Program("ann", source.folder, (), failure="failed to build.")
        return endless(hanging) if build == "hangs" else done(failed)

    club.executor.enter = broken
    round = plan_round(club)
    club.until(lambda: tries and len(club.loop._bots._ready) == 3)
    lose_patience(club)
    if build == "meets trouble":
        earlier = len(tries)
        club.until(lambda: len(tries) > earlier + 2)
        club.until(lambda: Round.objects.get().awaited == [ann.id])
        assert Round.objects.get().passed_over == []
        club.loop._bots.build_seconds, club.executor.enter = 600, enter
    assert field_of(club, round) == ({ann.id, bob.id} if build == "meets trouble" else {bob.id})


def test_cancelling_a_round_ends_its_games(club, hanging):
    club.rest()
    club.executor.submit = lambda games: endless(hanging)
    round = plan_round(club)
    club.until(lambda: hanging)
    Round.objects.filter(id=round.id).update(status="cancelled")
    club.until(lambda: not hanging)


def test_health_and_organise_tell_when_work_is_not_moving(club, hanging, monkeypatch):
    def report(silence=0):
        RunnerStatus(id=1, seen_at=timezone.now(), **status_of(club.loop, silence)).save()
        return Client().get("/health").json()

    versions = [club.upload(name, f"{name} hangs") for name in "abc"]
    club.until(lambda: len(hanging) == 2)
    assert report() == {"status": "ok"} and report(silence=61)["work"] == "not moving"
    monkeypatch.setattr(queue, "_LONGEST_WAIT", -1)
    club.loop.step()
    assert report() == {"status": "trouble", "work": "not moving"}
    page = browser_of(Account.objects.create_user("olga", is_organiser=True)).get("/organise/").text
    assert "Work is not moving" in page and "has waited for a core" in page
    assert all(f"s version {each.number}" in page for each in versions)


def test_a_failing_owner_pauses_for_longer_than_its_try_but_its_new_upload_does_not(club, hanging):
    club.upload("ann", "hangs")
    club.until(lambda: hanging)
    [entry] = (each for each in club.loop.queue._entries.values() if each.job.claim.owner == "ann")
    entry.took = 120
    hanging.pop().set_exception(MachineError("It took too long."))
    assert club.decided(club.upload("ann")).status == "active"
    club.rest()
    assert not hanging and not club.loop.troubles.must_wait(entry.job.key)


def test_repute_is_earned_by_a_roster_or_by_a_day(club):
    new, passed, old, listed = (club.upload(name) for name in "abcd")
    Version.objects.filter(id__in=(passed.id, old.id)).update(status="active")
    Version.objects.filter(id__in=(new.id, old.id)).update(uploaded_at=timezone.now() - timedelta(days=2))
    with_owner(new), with_owner(listed).memberships.update(roster_id="17")
    known = reputes(Version.objects.all())
    expected = [Repute.NEW, Repute.KNOWN, Repute.ESTABLISHED, Repute.ESTABLISHED]
    assert [known[each.entrant_id] for each in (new, passed, old, listed)] == expected


def test_a_borrower_sees_only_a_delay_when_its_work_is_stopped():
    under_way, executor = [], FakeExecutor()
    executor.submit = lambda games: endless(under_way)
    lent = Lent(executor, threading.Event().set)
    results = [lent.submit([]) for _ in range(3)]
    assert not under_way
    lent.allow(2)
    oldest = under_way[0]
    lent.allow(1)
    assert under_way == [oldest] and not any(each.done() for each in results)
    for answer in "ab":
        under_way.pop().set_result(answer)
    lent.recall()
    assert [each.result() for each in results[:2]] == ["a", "b"] and results[2].exception() and not under_way
