import errno
import io
import os
import re
import zipfile
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.people.models import Entrant
from diam_arena.site.uploads import rules as versions
from diam_arena.site.uploads.models import Version
from tests.site.world import browser_of, file, notes, program_of, submit, upload

UPLOAD = "/api/v1/competitions/main/versions"


def refusal(response):
    return response.status_code, response.json()["detail"]


def test_an_upload_is_synced_before_its_row_exists_and_comes_back_whole(main, site, monkeypatch):
    rows_at_sync, sync = [], os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda handle: (rows_at_sync.append(Version.objects.count()), sync(handle))
    )
    ann = program_of("ann")
    answer = ann.post(UPLOAD, file("my bot.py", b"\xff\x00"))
    assert (answer.status_code, answer.json()["status"], answer.json()["entrant"]) == (202, "waiting", "ann")
    assert rows_at_sync == [4, 4, 4]
    source = ann.get(f"/api/v1/versions/{answer.json()['id']}/source")
    assert source.getvalue() == b"\xff\x00"
    assert source["Content-Disposition"] == 'attachment; filename="my bot.py"'
    assert len(list(site.uploads.iterdir())) == 1


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("C:\\Users\\ann\\bot.py", "bot.py"),
        ("..", "upload"),
        ("a\nb?.c", "a b_.c"),
        ("x" * 300 + ".zip", "x" * 56 + ".zip"),
    ],
)
def test_a_file_s_name_is_made_plain(world, sent, kept):
    assert upload(world.cy, name=sent).file_name == kept


def test_a_request_past_the_limit_is_refused_unread(main, configure):
    configure({"upload_size": 1 << 20})
    body = io.BytesIO(b"x" * 100)
    answer = program_of("ann").generic("POST", UPLOAD, CONTENT_LENGTH=str(2 << 20), **{"wsgi.input": body})
    assert (answer.status_code, body.tell()) == (413, 0)
    assert "limit of 1 MB" in answer.json()["detail"]


def test_each_limit_has_its_own_refusal(main, configure):
    configure({"upload_size": 10, "stored_size": 15, "uploads_an_hour": 3})
    ann = program_of("ann")
    assert refusal(ann.post(UPLOAD, file(data=b"")))[1].startswith("That file is empty")
    assert refusal(ann.post(UPLOAD, {}))[1].startswith("file: Field required")
    assert ann.post(UPLOAD, file(data=b"x" * 11)).status_code == 413
    assert not Entrant.objects.filter(is_house_bot=False).exists()
    # The same file is stored once, and so counts once.
    assert [ann.post(UPLOAD, file(name, b"x" * 10)).status_code for name in ("a.py", "b.py")] == [202, 202]
    assert "stored_size" in refusal(ann.post(UPLOAD, file(data=b"y" * 6)))[1]
    assert ann.post(UPLOAD, file(data=b"y" * 5)).status_code == 202
    Version.objects.update(uploaded_at=timezone.now() - timedelta(minutes=50))
    late = ann.post(UPLOAD, file("late.py", b"y" * 5))
    assert refusal(late) == (429, "You have reached the limit of 3 uploads an hour. Try again in 10 minutes.")
    assert 540 < int(late["Retry-After"]) <= 600
    Version.objects.update(uploaded_at=timezone.now() - timedelta(minutes=61))
    assert ann.post(UPLOAD, file(data=b"y" * 5)).status_code == 202


@pytest.mark.parametrize("where", ["reserve", "file", "database"])
def test_a_full_disk_refuses_an_upload_and_recovers(main, site, configure, monkeypatch, where):
    def no_space(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    ann = program_of("ann")
    sql = connection.connection.execute
    with monkeypatch.context() as patch:
        if where == "reserve":
            configure({"keep_free": 1 << 60})
        elif where == "file":
            patch.setattr(os, "fsync", no_space)
        else:
            sql("PRAGMA max_page_count = 1")
            patch.setattr(versions, "plain_name", lambda name: name * 100_000)
        status, detail = refusal(ann.post(UPLOAD, file()))
    configure({"keep_free": 1})
    sql("PRAGMA max_page_count = 1000000")
    assert status == 507
    assert "disk is full" in detail
    assert not Version.objects.exclude(sha256="").exists()
    assert not (site.uploads / ".draft").exists()
    assert ann.post(UPLOAD, file()).status_code == 202


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"opens_at": timezone.now() + timedelta(days=1)}, 409, "has not opened yet"),
        ({"closes_at": timezone.now()}, 409, "has closed"),
        ({"admission": "invitation"}, 403, "by invitation"),
    ],
)
def test_an_upload_needs_an_open_door(main, change, status, words):
    (Community if "admission" in change else Competition).objects.update(**change)
    found, detail = refusal(program_of("ann").post(UPLOAD, file()))
    assert (found, words in detail) == (status, True)
    assert not main.community.members.exists()


def test_going_back_swaps_two_passed_versions_and_keeps_their_ratings(world):
    ann = browser_of(world.ann)

    def go_back(version):
        return notes(submit(ann, "/c/main/mine", f"/c/main/versions/{version.id}/play"))

    assert "has not passed" in go_back(world.rejected)
    assert "plays again" in go_back(world.old)
    [row] = [
        each
        for each in ann.get("/api/v1/competitions/main/standings").json()["items"]
        if each["entrant"] == "ann"
    ]
    assert (row["version"], row["elo"]) == (world.old.id, 100)
    assert Version.objects.get(id=world.new.id).status == "retired"


def test_only_the_competition_s_languages_have_starters(main):
    Competition.objects.update(languages=["java"], rules={"move_time": "250ms", "players": "4"})
    archive = zipfile.ZipFile(io.BytesIO(Client().get("/c/main/starters/java.zip").content))
    assert "mybot/src/main/java/bot/Strategy.java" in archive.namelist()
    assert Client().get("/c/main/starters/c.zip").status_code == 404
    rules = Client().get("/c/main/rules.md").text
    assert all(
        words in rules for words in ("- Time for a move: 250 ms", "- Languages: Java", "order 0, 2, 1, 3")
    )


def test_versions_count_from_1_for_each_entrant(world):
    assert [each.number for each in (world.old, world.new, world.rejected, world.rival)] == [1, 2, 3, 1]
    answer = program_of("ann").post(UPLOAD, file()).json()
    assert answer["number"] == 4 < answer["id"]
    page = browser_of(world.ann).get("/c/main/mine").text
    assert set(re.findall(r"\bv(\d+)\b", page)) == {"1", "2", "3", "4"}
