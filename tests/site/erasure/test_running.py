"""Erasure beside the runner, and from `admin`."""

import threading
from types import SimpleNamespace

import pytest
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.erasure import jobs, notes, rules, work
from diam_arena.site.erasure.asking import ask_for
from diam_arena.site.erasure.models import Erasure
from diam_arena.site.rounds.models import Round
from tests.released.observing import unpack
from tests.site.erasure.searching import places_of
from tests.site.live import RANDOM_BOT, LiveSite
from tests.site.world import browser_of, join
from tests.support import arena, wait_until

TALKS = "import sys\nprint('zzyzx' + 'log', file=sys.stderr, flush=True)\n# zzyzxcode\n" + RANDOM_BOT


def test_the_runner_waits_for_stopped_work_and_then_plays_on_without_the_person(club, site, monkeypatch):
    monkeypatch.setattr(jobs, "_LOOK_EVERY", 0)
    own, rival = club.decided(club.upload("ann", "zzyzxcode")), club.decided(club.upload("bob"))
    join(account := Account.objects.create_user("zzyzxuser"), own.entrant)
    club.rest()
    games, rating = [each.id for each in club.games()], club.rating(rival)
    round = Round.objects.create(
        competition=club.main, number=1, format="round-robin", openings=1, book=[], cut_off=timezone.now()
    )
    club.until(round.entries.exists)
    may_end, late = threading.Event(), site.unpacked(own.id) / "late"
    club.loop._bots.in_background(lambda: may_end.wait(60) and late.write_text("zzyzxcode"))
    ask_for(None, account)
    for _ in range(5):
        club.loop.step()
    assert club.loop.activity == "Erasing." and Account.objects.filter(id=account.id).exists()
    may_end.set()
    club.until(lambda: Erasure.objects.exclude(finished_at=None, trouble="").exists())
    assert Erasure.objects.get().trouble == ""
    assert places_of(["zzyzx"], site.path) == set()
    club.until(lambda: Round.objects.get().finished_at)
    club.rest()
    assert round.entries.exclude(rank=None).count() == 3
    assert [each.id for each in club.games()][: len(games)] == games
    assert club.rating(rival).games >= rating.games and not club.loop.troubles.text()


def test_what_a_restore_brings_back_is_listed_to_be_erased_again(world, site):
    notes.note(site, "erased", rules.mark_of(world.cy))
    notes.note(site, "erased", ["account", world.bob.id, "an earlier account with his number"])
    page = browser_of(world.olga).get("/organise/erasures").text
    assert "Erase the account cy" in page and "the account bob" not in page


@pytest.mark.slow
def test_admin_erases_real_bots_with_the_server_up_and_down(tmp_path, cache):
    path, backup = tmp_path / "site", tmp_path / "monday.zip"
    with LiveSite(path) as live:
        ann, bob = live.token("zzyzxuser"), live.token("bob")
        for token, source in (ann, TALKS), (bob, f"# bobs-code\n{RANDOM_BOT}"):
            assert live.verdict(live.upload(token, "bot.py", source)["id"], token)["status"] == "active"
        wait_until(lambda: any("zzyzxlog" in each.read_text() for each in path.rglob("*.log")))
        assert places_of(["zzyzxcode"], cache)
        arena("admin", path, "backup", backup)
        done = arena("admin", path, "erase-account", "zzyzxuser", "--yes")
        assert "The server is erasing it" in done.stderr and "is complete" in done.stderr
        assert str(backup) in done.stderr
        wait_until(lambda: live.get("/health")[0] == 200)
    assert places_of(["zzyzx"], path, cache) == set() and "zzyzx" not in live.log()
    assert places_of(["bobs-code"], cache)

    assert "Erase it again" in arena("admin", path, "restore", backup).stderr
    refused = arena("admin", path, "erase-competition", "main", input="no\n", status=2)
    assert "2 uploads" in refused.stderr and "Nothing was erased" in refused.stderr
    assert "is complete" in arena("admin", path, "erase-competition", "main", input="yes\n").stderr
    left = places_of(["zzyzxcode", "zzyzxlog", "bobs-code"], path, cache)
    assert left and all(each.startswith("backups/replaced-") for each in left)


@pytest.mark.slow
def test_a_site_of_release_2_is_erased_but_for_the_backup_of_its_upgrade(tmp_path):
    path, words = unpack("site", tmp_path) / "site", ["made-up zoë", "zoe@example.org", "coral badger 260"]
    assert all(places_of([each], path) for each in words)
    assert (
        "before-upgrade"
        in arena("admin", path, "erase-account", "zoe", "--yes").stderr.partition("The backup")[2]
    )
    assert {each.partition("/")[0] for each in places_of(words, path)} == {"backups"}
    assert sorted(each.name for each in path.glob("competitions/hw3/score-*")) == ["score-10", "score-11"]


def test_erasures_that_follow_one_another_are_gathered_and_share_their_slow_steps(world, site, monkeypatch):
    clock, compacted = [0.0], []
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(work, "compact", lambda *_: compacted.append(clock[0]))
    eraser = jobs.Eraser(site, print)
    for accounts in [world.cy], [world.ann, world.bob]:
        for account in accounts:
            ask_for(None, account)
        while not eraser.step(lambda: None):
            clock[0] += 10
        wait_until(lambda: not eraser.step(lambda: None))
    assert compacted == [0, 70] and not Erasure.objects.filter(finished_at=None)
