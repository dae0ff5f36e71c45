import html
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from diam_arena.errors import InputError
from diam_arena.site import backup
from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import OrganiserAction
from diam_arena.site.courses.models import PrivateFile
from diam_arena.site.folder import SiteFolder
from diam_arena.site.grades.models import Override, Snapshot
from diam_arena.site.ladder.models import MatchRequest
from diam_arena.site.opening import make_ready
from diam_arena.site.rounds.freezing import freeze
from diam_arena.site.storage.files import remove_unneeded_uploads
from diam_arena.site.storage.needs import needs_in
from diam_arena.site.uploads.models import Version
from tests.site.courses.helpers import DUE, assign, coursework, graded, send, student
from tests.site.world import browser_of, file, notes, program_of, rate, submit, upload

UPLOAD = "/api/v1/competitions/main/versions"


def delete(version, who="ann"):
    return program_of(who).delete(f"/api/v1/versions/{version.id}")


def test_a_deleted_upload_loses_its_file_and_keeps_its_games_and_only_the_page_asks(world, site):
    old, address, ann = world.old, f"/api/v1/versions/{world.old.id}", program_of("ann")
    assert "Nobody can go back" in browser_of(world.ann).post(f"/c/main/versions/{old.id}/delete").text
    assert site.upload(old.sha256).exists()
    assert [delete(old).status_code for _ in range(2)] == [204, 204]
    assert not site.upload(old.sha256).exists() and ann.get(address).json()["is_deleted"]
    assert ann.get(f"{address}/source").status_code == 404
    browser, page = browser_of(world.ann), f"/c/main/versions/{old.id}"
    assert "This upload was deleted" in browser.get(page).text
    assert "was deleted" in submit(browser, page, f"{page}/play").text
    assert Version.objects.active().get(entrant=world.entrant) == world.new
    games = browser.get("/c/main/games", {"entrant": world.entrant.name, "version": old.id})
    assert world.games[0].id in games.text and old.points.exists()
    assert browser.get("/c/main/mine").status_code == 200


def test_deleting_frees_the_quota_but_not_the_hourly_limit(main, configure):
    configure({"stored_size": 15, "uploads_an_hour": 2})
    ann = program_of("ann")
    assert ann.post(UPLOAD, file(data=b"x" * 10)).status_code == 202
    assert "Delete old uploads" in ann.post(UPLOAD, file(data=b"y" * 10)).json()["detail"]
    for status in (202, 429):
        assert delete(Version.objects.latest("id")).status_code == 204
        assert ann.post(UPLOAD, file(data=b"%10d" % status)).status_code == status


def test_a_file_stays_while_another_upload_or_a_private_rung_has_it(world, site):
    one, other = upload(world.ann, b"same"), upload(world.bob, b"same")
    delete(one)
    assert site.upload(one.sha256).exists()
    assign(world.main, DUE)
    rung = PrivateFile.objects.create(coursework=coursework(), rung="r", sha256=one.sha256)
    Version.objects.filter(id=other.id).update(status="rejected")
    assert delete(other, "bob").status_code == 204 and site.upload(one.sha256).exists()
    rung.delete()
    remove_unneeded_uploads(site)
    assert not site.upload(one.sha256).exists() and site.upload(world.new.sha256).exists()


def test_a_file_that_the_database_does_not_know_is_never_removed(world, site):
    (newer := site.upload("a" * 64)).write_text("An upload that came after this database was saved.")
    delete(world.old)
    assert newer.exists() and not site.upload(world.old.sha256).exists()


def test_no_new_database_is_made_beside_uploads(site, tmp_path):
    lost = SiteFolder(tmp_path)
    lost.uploads.mkdir()
    lost.upload("a" * 64).write_text("work")
    with pytest.raises(InputError, match="missing or empty"):
        make_ready(lost, print, has_sole_use=True)


def test_a_backup_has_every_file_that_its_database_names(world, site, tmp_path, monkeypatch):
    add = backup._add

    def delete_after_the_database(archive, path, name, scratch):
        add(archive, path, name, scratch)
        if path == site.database:
            assert delete(world.old).status_code == 204

    monkeypatch.setattr(backup, "_add", delete_after_the_database)
    backup.back_up(site, tmp_path / "site.zip")
    assert f"uploads/{world.old.sha256}" in zipfile.ZipFile(tmp_path / "site.zip").namelist()
    remove_unneeded_uploads(site)
    assert not site.upload(world.old.sha256).exists()


def test_what_plays_or_may_yet_play_cannot_be_deleted(world):
    assert "it is the version that plays" in delete(world.new).json()["detail"]
    match = MatchRequest.objects.create(asked_by=world.bob, version=world.rival, rival=world.old)
    assert "unrated match" in delete(world.old).json()["detail"]
    match.delete()
    round = world.main.rounds.create(number=1, openings=1, cut_off=timezone.now())
    rate(upload(world.ann, b"after the cut-off"), 0)
    assert "past its cut-off" in delete(world.new).json()["detail"]
    freeze(round)
    assert "entered in a round" in delete(world.new).json()["detail"]
    world.main.entrants.filter(id=world.entrant.id).update(disqualified_for="copied")
    assert [delete(world.old, who).status_code for who in ("ann", "olga")] == [403, 204]


def test_no_round_takes_a_deleted_version(world):
    delete(world.old)
    round = world.main.rounds.create(
        number=1, openings=1, cut_off=world.old.uploaded_at + timedelta(microseconds=1)
    )
    freeze(round)
    assert round.entries.exists() and not round.entries.filter(entrant=world.entrant).exists()


@pytest.mark.parametrize("is_dropped", [False, True])
def test_what_a_grade_needs_cannot_be_deleted(main, is_dropped):
    assign(main, DUE)
    ann = student("ann")
    spare, picked, snapped, named, timely = (send(ann, str(hours), hours) for hours in range(-9, -4))
    late, member = send(ann, "late", 30), ann.memberships.get()
    late.entrant.picks.create(version=picked)
    late.entrant.picks.create()
    Snapshot.objects.create(coursework=coursework(), students={member.key: {"work": [snapped.id, None]}})
    Override.objects.create(grade=coursework().grades.create(member=member), table={}, version=named)
    before = graded(ann)
    ann.memberships.update(is_dropped=is_dropped)
    assert needs_in(coursework().competition)[timely.id].startswith("it is graded beside")
    olga = browser_of(Account.objects.get(username="olga"))
    done = submit(olga, "/organise/storage", f"/organise/storage/accounts/{ann.id}", confirmed="yes")
    assert notes(done) == "Deleted 2 old uploads."
    assert list(Version.objects.uploaded().filter(sha256="").order_by("id")) == [spare, picked]
    assert OrganiserAction.objects.latest("id").text.startswith("deleted 2 old uploads")
    ann.memberships.update(is_dropped=False)
    assert graded(ann) == before == [late, timely]


def test_organisers_see_the_largest_user_first(world):
    upload(world.cy, b"x" * (1 << 20))
    Version.objects.filter(id__in=[world.rival.id, world.old.id]).update(copies_size=3 << 20)
    rows = browser_of(world.olga).get("/organise/storage").context["accounts"]
    assert [(each.username, use.size >> 20) for each, use in rows] == [("ann", 3), ("bob", 3), ("cy", 1)]


def test_deleting_is_offered_only_where_there_is_an_old_upload_and_a_trial_is_one(world):
    bob, olga, free = browser_of(world.bob), browser_of(world.olga), f"storage/accounts/{world.bob.id}"
    assert "Delete old" not in bob.get("/c/main/mine").text and free not in olga.get("/organise/storage").text
    Version.objects.filter(id=world.rival.id).update(is_trial=True)
    assert "Delete old" in bob.get("/c/main/mine").text and free in olga.get("/organise/storage").text
    assert f"{world.rival.id}/delete" in bob.get(f"/c/main/versions/{world.rival.id}").text
    assert "(1 kB) will be gone" in bob.post("/c/main/mine/delete").text
    assert delete(world.rival, "bob").status_code == 204


def test_the_question_says_whose_work_goes_and_which_is_stronger_than_what_plays(world):
    rate(upload(world.bob, b"weaker"), -900)
    world.entrant.ratings.filter(digest=world.old.digest).update(elo=-900)
    page = html.unescape(browser_of(world.olga).post(f"/organise/storage/competitions/{world.main.id}").text)
    rival = Version.objects.get(id=world.rival.id).entrant.name
    assert f"go back to ann's v1, {rival}'s v1," in page and f"The rating of {rival}'s v1 is higher" in page
