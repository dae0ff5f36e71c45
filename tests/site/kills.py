"""Kills the server, the runner or a worker at seeded moments, and then sees that nothing is lost."""

import random
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing, suppress

import psutil

from diam_arena.errors import ArenaError
from diam_arena.results.store import Store
from diam_arena.results.store.search import GameFilter, find_games
from tests.site.live import RANDOM_BOT, LiveSite
from tests.support import all_gone, wait_until, write

VICTIMS = ("server", "runner", "worker")


def stored_games(site):
    with suppress(ArenaError), Store.open(site.folder.ladder("main")) as store:
        return {record.id: record for record in find_games(store, GameFilter())}
    return {}


def kill(site, victim):
    family = site.family()
    if victim == "server":
        site.process.kill()
        site.process.wait()
        site.start(healthy=False)
        wait_until(lambda: all_gone(family))
    elif victim == "runner":
        runner = site.runner()
        runner.kill()
        wait_until(lambda: all_gone([runner, *family]))
    else:
        wait_until(lambda: _kill_a_worker(site), every=0.05)


def _kill_a_worker(site):
    with suppress(psutil.NoSuchProcess):
        for worker in site.runner().children()[-1:]:
            worker.kill()
            return True
    return False


def survive_kills(path, kills, seed, jobs=1):
    """Returns how many uploads were acknowledged, and how many games stored."""
    chance, acknowledged, seen = random.Random(seed), {}, {}
    write(path / "site.toml", "[limits]\nuploads_an_hour = 1000\n")
    site = LiveSite(path, jobs=jobs)
    tokens = [site.token(name) for name in ("ann", "bo")[: 1 + (kills > 5)]]
    site.sql("UPDATE site_entrant SET is_withdrawn = 1 WHERE key IN ('lookahead', 'mirror')")

    def upload(token, data):
        with suppress(ArenaError):
            acknowledged[site.upload(token, "bot.py", data)["id"]] = token, data

    with site:
        for number in range(kills):
            data = ("raise ValueError\n" if number % 3 == 1 else "") + f"{RANDOM_BOT}# {number}\n"
            uploading = threading.Thread(target=upload, args=(chance.choice(tokens), data))
            seen |= stored_games(site)
            uploading.start()
            # Some kills fall within the upload itself, and the rest in its check or in games.
            time.sleep(chance.random() * (0.03 if chance.random() < 0.25 else 4))
            kill(site, VICTIMS[number % 3])
            uploading.join()
        for number, (token, data) in acknowledged.items():
            status = site.verdict(number, token)["status"]
            assert (status == "rejected") == data.startswith("raise"), (number, status)
            assert site.get(f"/api/v1/versions/{number}/source", token) == (200, data.encode())
        # Once it is closed it soon rests, and the figures can be compared.
        site.sql("UPDATE site_competition SET closes_at = '2001-01-01 00:00:00'")
        wait_until(lambda: _rests_with_every_game_counted(site), every=0.5)
        assert "Traceback" not in site.log(), site.log()
    games = stored_games(site)
    assert seen.items() <= games.items()
    assert not [record.faults for record in games.values() if record.faults]
    assert max(Counter((*record.seeds, *record.seats) for record in games.values()).values()) == 1
    with Store.open(site.folder.ladder("main")) as store:
        assert sorted(record.id for record in store.games()) == sorted(games)
    for file in (site.folder.database, site.folder.ladder("main") / "league.sqlite"):
        with closing(sqlite3.connect(file)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return len(acknowledged), len(games)


def _rests_with_every_game_counted(site):
    if site.sql("SELECT activity FROM site_runnerstatus") != [("Resting.",)]:
        return False
    [(counted,)] = site.sql("SELECT sum(games) FROM site_versionrating")
    return counted == 2 * len(stored_games(site))
