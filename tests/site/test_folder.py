"""Opening, upgrading, backing up and restoring a site's folder."""

import os
import sqlite3
import threading
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.db.migrations.autodetector import MigrationAutodetector
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState

from diam_arena.cli import _server
from diam_arena.errors import InputError, MachineError
from diam_arena.settings import Settings
from diam_arena.site import serving
from diam_arena.site.accounts.models import Account
from diam_arena.site.backup import back_up, restore
from diam_arena.site.folder import SiteFolder, in_turn, sole_use
from diam_arena.site.opening import make_ready
from tests.support import arena, write


def tables_of(folder):
    with closing(sqlite3.connect(folder.database)) as database:
        return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


def test_every_change_to_a_model_has_its_migration(site):
    migrations = MigrationExecutor(connection).loader
    found = MigrationAutodetector(migrations.project_state(), ProjectState.from_apps(apps))
    assert found.changes(migrations.graph) == {}


def test_an_upgrade_migrates_after_a_backup_but_not_under_a_running_server(site, tmp_path):
    Account.objects.create(username="ann")
    MigrationExecutor(connection).migrate([("sessions", None)])
    with sole_use(site), pytest.raises(InputError, match="Another server"):
        make_ready(site, print, has_sole_use=False)
    for _ in range(2):
        make_ready(site, print, has_sole_use=True)
    [backup] = site.backups.iterdir()
    restore(old := SiteFolder(tmp_path / "old"), backup)
    assert "django_session" in tables_of(site) - tables_of(old) and Account.objects.get().username == "ann"


def test_an_upgrade_takes_addresses_out_of_the_tables(club):
    Account.objects.create(username="zoe@x.edu")
    for key, name in enumerate(("zoe@x.edu", "zoe@x.edu 2", "Entrant 3", "M@x")):
        club.main.entrants.create(key=key, name=name)
    import_module("diam_arena.site.migrations.0002_hide_addresses").hide_addresses(apps, None)
    names = club.main.entrants.filter(is_house_bot=False).order_by("id").values_list("name", flat=True)
    assert list(names) == ["Entrant 4", "Entrant 5", "Entrant 3", "M@x"]


def test_a_newer_releases_folder_is_left_alone(site):
    MigrationRecorder(connection).record_applied("site", "9999_later")
    with pytest.raises(InputError, match="newer Diam Arena"):
        make_ready(site, print, has_sole_use=True)


def test_a_restore_keeps_what_it_replaces_and_a_damaged_backup_changes_nothing(site, tmp_path):
    write(site.upload("abc"), "source " * 50)
    back_up(site, backup := tmp_path / "backup.zip")
    restore(other := SiteFolder(tmp_path / "other"), backup)
    write(other.upload("later"), "newer work")
    with zipfile.ZipFile(backup) as archive:
        at = archive.getinfo("uploads/abc").header_offset + 45
    data = backup.read_bytes()
    for bad, said in ((data[:at] + b"\xff\xff" + data[at + 2 :], "is damaged"), (data[:-50], "only a part")):
        (tmp_path / "bad.zip").write_bytes(bad)
        with pytest.raises(InputError, match=said):
            restore(other, tmp_path / "bad.zip")
    assert other.upload("later").exists() and not other.restoring.exists()
    assert SiteFolder(restore(other, backup)).upload("later").read_text() == "newer work"
    assert [path.name for path in other.uploads.iterdir()] == ["abc"]


def test_other_files_are_never_written_over_or_among(site, tmp_path):
    essay = write(tmp_path / "essay.txt", "mine")
    with pytest.raises(InputError, match="is no backup"):
        back_up(site, essay)
    with pytest.raises(InputError, match=r"such as essay\.txt"), in_turn(SiteFolder(tmp_path)):
        pass
    assert list(tmp_path.iterdir()) == [essay]


def test_it_needs_the_sandbox_unless_told_so_on_loopback(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MachineError, match="The sandbox cannot run"):
        serving.serve(SiteFolder(tmp_path / "site"), "127.0.0.1", 0, None, Settings(sandbox="on"), print)
    with pytest.raises(InputError, match=r"Use --host 127\.0\.0\.1"):
        serving._require_isolation(Settings(sandbox="off"), "0.0.0.0", None, False, print)
    with pytest.raises(InputError, match=r"served on https://diam\.example\.edu\. Leave out --url"):
        serving._require_isolation(Settings(sandbox="off"), "::1", "https://diam.example.edu", True, print)
    said = []
    for url in (None, "http://localhost:8080", "https://[::1]"):
        serving._require_isolation(Settings(sandbox="off"), "127.0.0.1", url, True, said.append)
    assert "without a sandbox" in said[0] and not list(tmp_path.iterdir())


def test_a_proxy_on_another_machine_must_be_named():
    public = "https://diam.example.edu"
    for proxy, said in ((None, "as --proxy"), ("*", "expected an IP address")):
        with pytest.raises(InputError, match=said):
            serving._trusted_proxy(proxy, public, False)
    assert serving._trusted_proxy("10.0.0.5", public, False) == "10.0.0.5"
    assert serving._trusted_proxy(None, public, True) == "*"
    assert serving._trusted_proxy(None, "http://club.lan:8000", False) is None


def test_no_token_goes_unencrypted_to_a_site_that_has_moved(tmp_path):
    sent = []

    class Moved(BaseHTTPRequestHandler):
        def do_GET(self):
            sent.append(self.headers["Authorization"])
            self.send_response(301)
            self.send_header("Location", "https://127.0.0.1/")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Moved) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        to, env = f"http://127.0.0.1:{server.server_port}", {"DIAM_API_TOKEN": "secret"}
        done = arena("submit", write(tmp_path / "bot.py", "pass"), "--to", to, env=env, status=2)
    assert "has moved to https" in done.stderr and sent == [None]


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(_server, "find_spec", lambda name: name != "waitress")
    with pytest.raises(MachineError, match=r'pip install "\.\[server\]"'):
        _server.require_server("diam-arena serve")


def open_to_others(path):
    return [each.name for each in (path, *path.rglob("*")) if each.stat().st_mode & 0o077]


def test_a_folder_that_was_there_first_becomes_private_and_so_do_backups_and_restores(site, tmp_path):
    outside = write(tmp_path / "outside.txt", "not the site's")
    for path in (outside, write(site.settings, ""), write(site.upload("abc"), "source"), site.database):
        path.chmod(0o644)
    program = write(site.unpacked(1) / "bot/run", "")
    for path in (site.path, site.uploads, program, *program.parents[:3]):
        path.chmod(0o755)
    (link := site.uploads / "link").symlink_to(outside)
    with in_turn(site):
        link.unlink()
    assert open_to_others(site.path) == []
    assert (program.stat().st_mode & 0o777, outside.stat().st_mode & 0o777) == (0o700, 0o644)
    back_up(site, backup := tmp_path / "backup.zip")
    (other := SiteFolder(tmp_path / "other")).path.mkdir(mode=0o755)
    restore(other, backup)
    assert not [name for name in open_to_others(other.path) + open_to_others(backup) if name[0] != "."]


def test_another_user_is_kept_from_writing_files_that_the_server_could_not_read(site, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: site.database.stat().st_uid + 1)
    with pytest.raises(InputError, match=f"sudo -u '{site.database.owner()}'"), in_turn(site):
        pass


def test_a_token_for_a_folder_without_a_site_says_that_it_made_one(tmp_path):
    first, second = (arena("admin", tmp_path / "sitte", "token", "ann").stderr for _ in range(2))
    assert ("a new one was made" in first, second) == (True, "")
