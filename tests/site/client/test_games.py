"""`games`, `replay` and `debug` on a site, and which site gets a token."""

import json

import pytest
from django.conf import settings
from django.test import Client

from diam_arena.bots.finding import find_source
from diam_arena.cli._games import one_game
from diam_arena.results.store import Store
from diam_arena.settings import Limits
from diam_arena.site.accounts.rules import new_token
from diam_arena.site.client import games as site_games
from diam_arena.workbench.question import from_game
from tests.report.made_up_league import made_up_game
from tests.site.rounds.routes import furnish
from tests.site.world import SEEDS, program_of
from tests.support import arena, write

SEED_BOT = "from diam_protocol import run\nrun(lambda t: (print('told', t.time_ms), t.legal_moves[0])[1])"


def add(*games, replacing=None):
    with Store.open_to_write(settings.SITE_FOLDER.ladder("main")) as store:
        store.add(games, replacing or {})


def test_games_are_ones_own_with_the_columns_and_flags_of_a_folder(world, url, run, monkeypatch):
    def rows(*flags):
        return json.loads(run("games", "site:", "--json", *flags).out)

    def found(*flags):
        return [[game.id for game in world.games].index(row["id"]) for row in rows(*flags)]

    run("status", "--to", url)
    monkeypatch.setattr(site_games, "_PAGE", 2)
    assert found() == [2, 1, 0] and found("--limit", 1) == [2] and found("--bot", "RANDOM") == [3]
    assert found("--result", "loss") == found("--result", "Lost") == [2, 0]
    assert found("--reason", "crash") == [0] and found("--opponent", "greedy") == [2]
    folder = settings.SITE_FOLDER.ladder("main")
    [stored] = json.loads(run("games", folder, "--bot", world.entrant.key, "--result", "won", "--json").out)
    names = {"bot": "ann", "opponent": rows()[1]["opponent"], "version": "v2", "opponent_version": "v1"}
    assert rows("--result", "win") == [stored | names]
    assert {row["info"] for row in rows("--moves")} == {None, world.games[0].infos[4]}
    assert "3 games, of which these are the first 1" in run("games", f"{url}/c/main", "--limit", 1).err
    assert "--run is for a results folder" in run("games", "site:", "--run", 1, status=2).err
    assert 'Did you mean "main"' in run("games", "site:mian", status=2).err
    again = made_up_game(9, world.games[0].seats)
    add(again, replacing={again.id: world.games[0].id})
    assert [row["replaced"] for row in rows("--all")] == [False, False, False, True]
    assert len(rows()) == 3 and "3 games." in run("games", "site:").err


def test_the_api_takes_the_words_of_the_command_line(world):
    furnish(world)
    for route in ("games", "rounds/1/games"):
        api = f"/api/v1/competitions/main/{route}"
        assert Client().get(f"{api}?bot=ann&result=Loss&reason=crash").json()["count"] == 1
        assert Client().get(f"{api}?opponent=ann&result=won&reason=crash").json()["count"] == 1
        assert 'Did you mean "timeout"' in Client().get(f"{api}?reason=timeot").json()["detail"]


@pytest.mark.parametrize("part", ["", "/rounds/1", "/matches/1"])
def test_a_game_has_its_own_seats_seed_and_log_and_nothing_of_the_rivals(world, url, run, part):
    furnish(world)
    run("status", "--to", url)
    game = world.match.games[0] if "matches" in part else world.games[0].id
    page = f"/c/main{part}/games/{game}"
    shown = run("replay", f"{url}{page}#ply=3").out
    assert all(f"ann-private-{each}" in shown for each in ("info", "detail", "log")) and "bob-" not in shown
    assert run("replay", f"site:main{part}", game[:4]).out == shown
    record = one_game(url + page, None).record
    assert record.seeds == [SEEDS[0], 0] == json.loads(program_of("ann").get(f"{page}/file").content)["seeds"]
    assert program_of("cy").get(f"{page}/file").status_code == 403


def test_debug_takes_a_link_or_the_apis_game_and_finds_ones_own_seat(world, url, run, tmp_path):
    limits = [Limits(move_ms=345, packages="sdk")] * 2
    game = made_up_game(7, ["greedy", world.entrant.key], winner=1, seeds=SEEDS, limits=limits)
    add(game)
    run("status", "--to", url)
    bot, route = write(tmp_path / "greedy.py", SEED_BOT), f"/main/games/{game.id}"
    done = arena("debug", bot, "--game", f"{url}/c{route}")
    assert f"in seat 1, with seed {SEEDS[1]}" in done.stdout and "told 345" in done.stdout + done.stderr
    for client, seed in ((program_of("ann"), SEEDS[1]), (Client(), 0)):
        file = write(tmp_path / "game.json", client.get(f"/api/v1/competitions{route}").text)
        question = from_game(find_source(bot), one_game(str(file), None), None, None)
        assert (question.seed, any("secret" in note for note in question.notes)) == (seed, not seed)


def test_a_token_goes_only_to_its_own_site(world, serve, run, monkeypatch, tmp_path):
    (home, at_home), (other, elsewhere) = serve(), serve()
    link, bot = f"/c/main/games/{world.games[0].id}", write(tmp_path / "bot.py", "pass")

    def look_elsewhere():
        assert "ann-private" not in run("replay", other + link).out
        assert "everyone's games" in run("games", f"{other}/c/main").err

    look_elsewhere()
    run("submit", bot, "--to", home, "--no-wait")
    look_elsewhere()
    assert "ann-private-log" in run("replay", home + link).out
    assert f"since it is for {home}" in run("status", "--to", other, status=2).err
    run("status", "--save-token")
    monkeypatch.delenv("DIAM_API_TOKEN")
    look_elsewhere()
    assert "ann-private-log" in run("replay", home + link).out
    assert set(elsewhere) == {None}

    # A new token may be another site's, so a remembered site does not get it.
    monkeypatch.setenv("DIAM_API_TOKEN", token := new_token("bob"))
    assert "is not sent" in run("status").err and f"Bearer {token}" not in at_home
    for site in (other, home.replace("http", "HTTP")):
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "bob"))
        assert "of Bob" in run("submit", bot, "--to", site, "--no-wait").out


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"seats": ["\x1b[2J", "b"]}, "\\x1b[2J"),
        ({"scores": [7, 0]}, "its scores"),
        ({"seeds": [1 << 70, 0]}, "too large"),
        ({"limits": [{}]}, "its limits"),
        ({"moves": 5}, "is not a sound game"),
    ],
)
def test_what_a_site_sends_is_foreign_and_its_list_has_an_end(serve, run, change, said):
    game = json.loads(made_up_game(1, ["a", "b"]).to_json()) | change

    def endless(environ, start):
        start("200 OK", [])
        return [json.dumps({"items": [game] * 50, "count": 10**9}).encode()]

    site, requests = serve(endless)
    done = run("games", f"{site}/c/main", "--limit", 60, status=0 if "seats" in change else 2)
    assert said in done.out + done.err and "\x1b" not in done.out and len(requests) < 6
