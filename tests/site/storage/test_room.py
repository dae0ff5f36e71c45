import io
import shutil
import zipfile
from types import SimpleNamespace

import pytest

from diam_arena.site.accounts.models import Account
from diam_arena.site.courses.models import Score
from diam_arena.site.people.models import Entrant
from diam_arena.site.refusals import TooLarge
from diam_arena.site.runner import loop
from diam_arena.site.uploads import quota
from diam_arena.site.uploads.models import Version
from diam_arena.site.uploads.rules import go_back_to
from diam_arena.system.file_trees import size_of
from tests.site.courses.helpers import DUE, assign
from tests.site.live import RANDOM_BOT
from tests.site.world import upload

MB = 1 << 20


def swelling(megabytes):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bot.py", f'open("table.bin").close()\n{RANDOM_BOT}')
        archive.writestr("table.bin", bytes(megabytes * MB))
    return {"file_name": "swelling.zip", "data": data.getvalue()}


@pytest.mark.parametrize("bound", ["quota", "disk"])
def test_junk_from_a_few_accounts_leaves_room_for_an_honest_upload(main, site, configure, monkeypatch, bound):
    configure({"site_size": 9 * MB} if bound == "quota" else {})
    if bound == "disk":
        monkeypatch.setattr(
            shutil, "disk_usage", lambda _: SimpleNamespace(free=109 * MB - size_of(site.uploads))
        )
    for name in "xyz":
        account = Account.objects.create_user(name)
        with pytest.raises(TooLarge, match="short of room"):
            for number in range(20):
                upload(account, f"{name}{number:3}".encode() * (MB // 8))
    assert 2 * MB < quota.room_left() < 4 * MB
    upload(Account.objects.create_user("ann"), RANDOM_BOT.encode())


def test_going_back_or_coming_back_takes_no_room_that_was_not_kept(world, configure):
    configure({"site_size": 300 * MB})
    Version.objects.filter(id=world.old.id).update(copies_size=50 * MB)
    Entrant.objects.update(is_withdrawn=True)
    left = quota.room_left()
    Entrant.objects.update(is_withdrawn=False)
    go_back_to(world.old)
    assert quota.room_left() == left <= 250 * MB


def test_an_upload_that_swells_is_rejected_and_is_not_unpacked_for_a_score_either(
    club, configure, monkeypatch
):
    # The site is short of room as well, but no room would admit it.
    configure({"unpacked_size": MB, "site_size": 4 * MB})
    assign(club.main, DUE)
    monkeypatch.setattr(
        "diam_arena.submissions.folders._write_file", lambda *_: pytest.fail("It was written.")
    )
    version = club.decided(club.upload("ann", **swelling(2)))
    assert (version.status, version.is_cancelled) == ("rejected", False)
    assert "unpacks to 2 MB, and may take only 1 MB" in version.detail
    score = club.until(Score.objects.filter(version=version).first)
    assert score.points is None and "unpacks to 2 MB" in score.problem


def test_a_site_that_is_short_of_room_sets_large_bots_aside_and_takes_small_ones(club, configure):
    configure({"site_size": 14 * MB})
    first, second = (club.decided(club.upload(name, **swelling(2))) for name in ("ann", "bob"))
    assert first.status == "active" and first.copies_size > 2 * MB
    assert (second.status, second.is_cancelled) == ("rejected", True) and second.lacks_room
    assert club.decided(club.upload("cy")).status == "active"


def test_a_built_copy_counts_too(club, configure, monkeypatch):
    def run(source, job, limit, on_note):
        on_note(5 * MB)
        return usual(source, job)

    configure({"site_size": 12 * MB})
    usual = club.executor.run
    monkeypatch.setattr(club.executor, "run", run)
    version = club.decided(club.upload("ann"))
    assert version.is_cancelled and "built it takes 5 MB" in version.detail


def test_a_waiting_upload_keeps_no_copy_and_still_gets_its_verdict(club):
    club.executor.errors["later"] = OSError("on purpose")
    version = club.upload("ann", "later")
    club.until(lambda: "tried again" in Version.objects.get(id=version.id).detail)
    club.until(lambda: not club.folder.unpacked(version.id).exists())
    assert list(club.folder.unpacked(0).parent.glob(".lock-*"))
    club.executor.errors.clear()
    assert club.decided(version).status == "active"


def test_a_full_disk_takes_every_idle_copy_and_play_goes_on_afterwards(club, monkeypatch):
    version = club.decided(club.upload("ann"))
    with monkeypatch.context() as patch:
        patch.setattr(loop, "_TO_CLEAR_A_BUILD", 0)
        patch.setattr("diam_arena.site.storage.jobs.prune", lambda *_: None)
        patch.setattr(club.loop, "_keep_free", 1 << 60)
        club.until(lambda: not club.folder.unpacked(version.id).exists())
        assert club.loop.activity == "Paused."
    rival = club.decided(club.upload("bob"))
    club.until(lambda: any({*game.seats} == {"ann", "bob"} for game in club.games()))
    assert club.folder.unpacked(version.id).exists() and rival.status == "active"
