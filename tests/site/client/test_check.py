"""`check --to`, with real bots."""

import json
import re

from django.test import Client

from diam_arena.site.client.checking import SiteCheck
from diam_arena.site.competitions.models import Competition
from tests.support import arena, write

BOT = "from diam_protocol import run\nrun(lambda turn: turn.legal_moves[0])\n"


def test_the_rules_pages_command_reads_an_upload_and_checks_it_as_the_site_does(url, run, tmp_path):
    Competition.objects.update(rules={"players": 3, "clock": "20s+1s", "packages": ["no-such-package"]})
    shown = re.search(
        r"diam-arena check mybot --to http://testserver(\S+)<", Client().get("/c/main/rules").text
    )
    # A league would not take this folder, and the site finds its only program.
    bot = write(tmp_path / "mybot/src/player.py", BOT)
    done = arena("check", tmp_path / "mybot", "--to", url + shown[1], "--json")
    limits = json.loads(done.stdout)["limits"]
    assert (limits["move_ms"], limits["clock_ms"], limits["packages"]) == (None, 20_000, "sdk")
    assert "pip install no-such-package" in done.stderr and "3 players" in done.stdout
    write(bot, f"import tabulate\n{BOT}")
    assert "tabulate" in arena("check", bot, "--to", "site:", status=1).stdout


def test_what_the_site_would_not_admit_fails_in_its_words(url, run, tmp_path, configure):
    bot = write(tmp_path / "bot.py", BOT)
    Competition.objects.update(languages=["rust"])
    assert "allows only Rust" in run("check", bot, "--to", url, status=2).err
    run("new", "crate", "--lang", "rust")
    manifest = tmp_path / "crate/Cargo.toml"
    manifest.write_text(manifest.read_text().replace("[dependencies]", '[dependencies]\nitoa = "1"'))
    failed = json.loads(run("check", "crate", "--to", url, "--json", status=2).out)
    assert not failed["passed"] and "itoa" in failed["steps"][0]["failure"]["headline"]
    Competition.objects.update(libraries={"rust": ["itoa"]})
    with SiteCheck("crate", url, None, print).admitted() as source:
        assert source.libraries["rust"] == ("itoa",)
    configure({"upload_size": 10})
    assert "the limit is" in run("check", bot, "--to", url, status=2).err


def test_a_site_cannot_take_a_guard_away(serve, run, tmp_path):
    settings = {"move_time": "2s", "sandbox": "off", "build_network": True, "packages": "any"}
    terms = {"settings": settings, "languages": [], "libraries": {}, "upload_size": 9, "unpacked_size": 9}

    def site(environ, start):
        start("200 OK", [])
        return [json.dumps(terms | {"items": []}).encode()]

    check = SiteCheck(str(write(tmp_path / "bot.py", BOT)), serve(site)[0], None, print)
    assert check.flags() == {"move_time": "2s", "packages": "sdk"}
