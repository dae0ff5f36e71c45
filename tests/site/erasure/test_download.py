import json
import shutil
import zipfile
from datetime import timedelta
from types import SimpleNamespace

from django.utils import timezone

from diam_arena.site.courses.models import Coursework
from diam_arena.site.rounds.models import Round
from tests.site.erasure.searching import places_of
from tests.site.world import SEEDS, browser_of, join


def download(account, folder):
    folder.mkdir(exist_ok=True)
    (folder / "data.zip").write_bytes(browser_of(account).get("/account/data.zip").getvalue())
    with zipfile.ZipFile(folder / "data.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_student_gets_all_that_is_theirs_and_is_told_what_is_held_back(school, tmp_path):
    klass, folder = school.klass, tmp_path / "download"
    files = download(school.account, folder)
    own = "user id name mail sso laptop file detail step code fault info hello log ill override appeal"
    assert [each for each in own.split() if not places_of([f"zzyzx{each}"], folder)] == []
    secrets = [str(Coursework.objects.get(competition=klass.competition).seed), klass.competition.seed]
    assert places_of(["rival-", "bob@", "helped", *secrets], folder) == set()
    assert json.loads(files["grades/hw/grade.json"])["grade"]["points"] == klass.seen_by("zzyzxuser")[0]
    assert any("/round-1/" in name for name in files) and any("/feedback/" in name for name in files)

    # The grades are drafts again, and the round is a final that has yet to be revealed.
    klass.coursework.grades.update(released=None)
    Round.objects.update(top=2)
    files = download(school.account, folder)
    assert json.loads(files["grades/hw/grade.json"])["grade"] is None
    assert (
        places_of(["zzyzxoverride", "zzyzxmark", "/round-1/", "/feedback/", "an override"], folder) == set()
    )
    assert b"any draft grade" in files["README.txt"] and b"Your games in Final" in files["README.txt"]


def test_replays_wait_while_a_classmate_can_still_hand_in(school, tmp_path):
    school.klass.coursework.extensions.create(member=school.bob, until=timezone.now() + timedelta(days=3))
    files = download(school.bob.account, tmp_path / "download")
    assert len([name for name in files if "/feedback/" in name]) == 1
    assert b"The replays of" in files["README.txt"]


def test_who_has_left_a_team_gets_none_of_its_work(world, tmp_path):
    folder = tmp_path / "download"
    download(world.mate, folder)
    assert places_of(["ann-private-source"], folder) and not places_of(["bob-private", str(SEEDS[1])], folder)
    join(world.mate, world.cy.uploads.get().entrant)
    assert b"no longer in" in download(world.mate, folder)["README.txt"]
    assert places_of(["ann-private"], folder) == set()


def test_an_account_has_one_download_at_a_time_and_few_an_hour_and_none_on_a_full_disk(world, monkeypatch):
    ann, address = browser_of(world.ann), "/account/data.zip"
    unread = ann.get(address)
    assert ann.get(address).status_code == 429
    assert unread.getvalue()
    assert [ann.get(address).getvalue()[:2] == b"PK" for _ in range(5)] == [True] * 4 + [False]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1 << 20))
    assert browser_of(world.bob).get(address).status_code == 507
