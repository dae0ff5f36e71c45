"""The competition server, against its targets.

python -m tests.benchmarks.site [small] [hanging] [rush] [idle] [grading] [large]
    [--students N] [--seconds N] [--keep DIR]

`small` uploads to a site of 100 quick entrants. `hanging` uploads just after four builds that sleep or spin
until they are killed. In `rush`, 100 entrants upload within a minute, beside their ladder. `idle` asks for a
page while 2,000 connections say nothing. `grading` grades a class of 200 quick Python bots on the default
rubric, while its teacher and five students each click once a second.

`large` restarts a site of 1,000 entrants and a million games, and has 50 visitors click once a second for N
seconds while uploads come and games are played. Give 3600 to see that memory is flat over an hour. The large
site takes minutes to make, and 2 GB; --keep saves it.
"""

import argparse
import http.client
import multiprocessing
import random
import re
import secrets
import shutil
import socket
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from hashlib import sha256
from pathlib import Path
from zlib import crc32

import httpx
import psutil

from diam_arena.results.store import Store
from diam_arena.results.store.outcomes import last_number, outcomes
from diam_arena.site.folder import SiteFolder
from diam_arena.system.machine import allow_many_files
from tests.course.made_up_class import bot
from tests.site.live import RANDOM_BOT, SLEEPS, SPINS, LiveSite, built_by
from tests.support import arena, wait_until

RULES = {"move_time": "100ms"}
VISITORS = 50
UPLOADERS = 20
UPLOAD_EVERY = 10
RUSH = 100
IDLE = 2000
CLASS = 200


def new_bot():
    return f"{RANDOM_BOT}# {secrets.token_hex(8)}\n"


def make_site(path, entrants, games, is_class):
    """In a process of its own, since Django serves one folder. The entrants have passed their checks."""
    from diam_arena.site.opening import administered

    folder = SiteFolder(path)
    with administered(folder, print):
        from django.db import transaction

        from diam_arena.site.accounts.models import Account
        from diam_arena.site.accounts.rules import new_token
        from diam_arena.site.competitions.models import Competition
        from diam_arena.site.courses.models import Score
        from diam_arena.site.runner import worker
        from diam_arena.site.runner.playing import roster_of
        from diam_arena.site.runner.snapshots import Rules, version_rows
        from diam_arena.site.uploads.models import Version
        from tests.site.courses.helpers import assign

        main = Competition.objects.get()
        main.rules = RULES
        main.save()
        folder.uploads.mkdir()
        if is_class:
            assign(main, 'title = "Homework"')
        folder.settings.write_text("[limits]\nuploads_an_hour = 10000\n")
        with transaction.atomic():
            for number in range(entrants):
                entrant = main.entrants.create(key=f"e-{number:012x}", name=f"bot{number}")
                member = main.community.members.create(account=Account.objects.create(username=entrant.name))
                member.places.create(entrant=entrant, competition=main)
                data = bot(number % 4, number) if is_class else new_bot().encode()
                file = folder.upload(sha256(data).hexdigest())
                file.write_bytes(data)
                version = entrant.versions.create(file_name="bot.py", sha256=file.name, size=len(data))
                digest = worker.unpack(file, "bot.py", folder.unpacked(version.id)).source.version
                Version.objects.filter(id=version.id).update(status="active", digest=digest)
                if is_class:
                    Score.objects.create(version=version, status="graded", maximum=100, passed_check=True)
            tokens = [new_token(f"bot{number}") for number in range(min(entrants, RUSH))]
        if games:
            field = version_rows(Version.objects.entered_in(main).playing())
            store_games(folder.ladder("main"), Rules.of(main).settings, roster_of(folder, field), games)
    (path / "tokens").write_text(" ".join(tokens))


def store_games(place, settings, roster, games):
    """One real game, stored over and over between neighbours, who win as their strengths would have it."""
    from diam_arena import play_league
    from diam_arena.results.store import Run

    with tempfile.TemporaryDirectory() as out:
        played = list(play_league(["a=random", "b=random"], openings=10, out=out, **RULES).games())
    lines = {}
    for record in played:
        record.id, record.seats, record.versions = "@ID", ["@A", "@B"], ["@VA", "@VB"]
        lines[record.winner] = record.to_json().replace("%", "%%"), record.reason
    marks = {"@ID": "%(id)s", "@A": "%(a)s", "@B": "%(b)s", "@VA": "%(va)s", "@VB": "%(vb)s"}
    for mark, field in marks.items():
        lines = {winner: (line.replace(mark, field), reason) for winner, (line, reason) in lines.items()}
    chance, size, seats = random.Random(1), len(roster), []

    def rows():
        for number in range(1, games + 1):
            one = chance.randrange(size)
            other = (one + chance.choice((-1, 1)) * chance.randint(1, 100)) % size
            winner = int(chance.random() < 1 / (1 + 10 ** ((one - other) / 400)))
            (line, reason), a, b = lines[winner], roster[one], roster[other]
            game_id = f"{chance.getrandbits(64):016x}"
            line %= {"id": game_id, "a": a.name, "b": b.name, "va": a.version, "vb": b.version}
            seats.append((a.name, a.version, number, 0, 1 - winner, reason))
            seats.append((b.name, b.version, number, 1, winner, reason))
            yield number, game_id, line, crc32(line.encode())

    with Store.open_to_write(place) as store:
        state = {"format": "ladder", "budget": games, "meetings": games // 2}
        store.save_run(Run("league", settings, roster, length=0, state=state))
        for pragma in ("journal_mode = OFF", "synchronous = OFF", "cache_size = -300000"):
            store.connection.execute(f"PRAGMA {pragma}")
        with store.writing() as sql:
            sql.executemany("INSERT INTO games (number, id, record, crc, run) VALUES (?, ?, ?, ?, 1)", rows())
            sql.executemany("INSERT INTO seats VALUES (?, ?, ?, ?, ?, ?, NULL)", seats)
            sql.execute("INSERT INTO schedules SELECT 1, number, id FROM games")


def made(path, entrants, games, is_class=False):
    """The uploaders' tokens."""
    if not (path / "tokens").exists():
        shutil.rmtree(path, ignore_errors=True)
        maker = multiprocessing.get_context("spawn").Process(
            target=make_site, args=(path, entrants, games, is_class)
        )
        maker.start()
        maker.join()
    return (path / "tokens").read_text().split()


def show(what, value, unit, most=None):
    """Returns whether the target is met."""
    is_met = most is None or value <= most
    target = "" if most is None else f"  (target {most:g}{'' if is_met else ', MISSED'})"
    print(f"  {what:<52}{value:>10,.1f} {unit}{target}", flush=True)
    return is_met


def timed_upload(site, token, build=None):
    """The seconds to its verdict, and to a rating from 20 games."""
    began = time.monotonic()
    file = ("bot.zip", built_by(build, new_bot())) if build else ("bot.py", new_bot())
    version = site.verdict(site.upload(token, *file)["id"], token)
    assert version["status"] == "active", version
    decided = time.monotonic() - began

    def is_rated():
        row = site.standings().get(version["entrant"])
        return row and row["version"] == version["id"] and row["games"] >= 20 and row["elo"] is not None

    wait_until(is_rated, every=0.5)
    return decided, time.monotonic() - began


def stored(site):
    with Store.open(site.folder.ladder("main")) as store:
        return last_number(store)


def small(root, _):
    tokens = made(root / "small", 100, 0)
    print("100 quick entrants, all of them new and wanting games")
    with LiveSite(root / "small", jobs=2) as site:
        wait_until(lambda: sum(row["games"] for row in site.standings().values()) >= 100, every=0.5)
        times = [timed_upload(site, token) for token in tokens[:3]]
    shutil.rmtree(root / "small")
    return [
        show("upload to verdict, the worst of 3", max(each[0] for each in times), "s", 10),
        show("upload to a rating from 20 games, the worst of 3", max(each[1] for each in times), "s", 30),
    ]


def hanging(root, _):
    tokens = made(root / "hanging", 4, 0)
    print("Four known entrants' builds that never end, and then a newcomer's bot")
    site = LiveSite(root / "hanging", jobs=2)
    newcomer = site.token("newcomer")
    with site:
        wait_until(lambda: sum(row["games"] for row in site.standings().values()) >= 20, every=0.5)
        for token, build in zip(tokens, [SLEEPS, SPINS] * 2, strict=True):
            site.upload(token, "bot.zip", built_by(build, new_bot()))
        decided, rated = timed_upload(site, newcomer)
        built, _ = timed_upload(site, newcomer, ["sleep", "8"])
    shutil.rmtree(root / "hanging")
    return [
        show("upload to verdict", decided, "s", 15),
        show("upload to a rating from 20 games", rated, "s", 45),
        show("its next upload, with a build of 8 s, to verdict", built, "s", 15),
    ]


def rush(root, _):
    tokens = made(root / "rush", RUSH, 0)
    print(f"{RUSH} entrants upload within a minute")
    with LiveSite(root / "rush", jobs=2) as site:
        began, games, cpu = time.monotonic(), stored(site), cpu_seconds(site)
        for nth, token in enumerate(tokens):
            time.sleep(max(0, began + 60 * nth / RUSH - time.monotonic()))
            site.upload(token, "bot.py", new_bot())
        sent = time.monotonic()
        undecided = "SELECT 1 FROM site_version WHERE status IN ('waiting', 'checking')"
        wait_until(lambda: not site.sql(undecided), seconds=600, every=0.25)
        late, games, cpu = time.monotonic() - sent, stored(site) - games, cpu_seconds(site) - cpu
        rejected = site.sql("SELECT 1 FROM site_version WHERE status = 'rejected'")
    shutil.rmtree(root / "rush")
    show("games played meanwhile", games, "")
    show("all the site's CPU time, for each upload", cpu / RUSH, "s")
    return [
        show("the last upload to the last verdict", late, "s", 30),
        show("uploads that were rejected", len(rejected), "", 0),
        games > 0,
    ]


def cpu_seconds(site):
    """It counts the processes that have ended too, except those that a sandbox reaped."""
    total = 0
    for process in [psutil.Process(site.process.pid), *site.family()]:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def idle(root, _):
    made(root / "idle", 4, 0)
    print(f"{IDLE:,} idle connections")
    allow_many_files()
    with LiveSite(root / "idle", jobs=2) as site, ExitStack() as connections:
        site.get("/c/main/")
        times = []
        for nth in range(IDLE):
            connection = connections.enter_context(socket.create_connection(("127.0.0.1", site.port), 60))
            # Some stay open after an answer, as a browser's do, and some stop in the midst of a request.
            connection.sendall(
                [b"", b"GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", b"GET / HT"][nth % 3]
            )
        # The server answers those requests before this one, and from then on all are idle.
        site.get("/health")
        for _ in range(10):
            began = time.monotonic()
            assert site.get("/c/main/")[0] == 200
            times.append(time.monotonic() - began)
    shutil.rmtree(root / "idle")
    return [show("a new visitor's page, the worst of 10", 1000 * max(times), "ms", 1000)]


def signed_in(site, name):
    """The cookie of a session of that account's."""
    link = re.search(r"/welcome/\S+", arena("admin", site.folder.path, "reset", name).stdout)[0]
    with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as browser:
        form = dict(re.findall(r'type="hidden"\s+name="(\w+)"\s+value="([^"]*)"', browser.get(link).text))
        browser.post(link, data=form | dict.fromkeys(("password1", "password2"), "a long phrase"))
        return {"Cookie": "; ".join(f"{key}={value}" for key, value in browser.cookies.items())}


def grading(root, given):
    path, size = root / "class", given.students
    made(path, size, 0, is_class=True)
    print(f"A class of {size}, whose uploads have their provisional scores")
    site, times = LiveSite(path, jobs=2), defaultdict(list)
    # A class's ladder has settled long before its deadline.
    site.sql("UPDATE site_entrant SET is_withdrawn = 1")
    with site:
        own = {"a student's pages": ["/courses/main/", "/c/main/mine", "/c/main/grade"]}
        staff = {"the staff's lists": ["/c/main/manage/grades", "/c/main/manage/course"]}
        people = [(staff, signed_in(site, "olga")), *((own, signed_in(site, f"bot{n}")) for n in range(5))]
        teacher = site.token("olga")
        route, began, over = "/api/v1/competitions/main/grades", time.monotonic(), threading.Event()
        status, answer = site.get(route, teacher, posting={"": ""})
        assert status == 202, answer
        visitors = [
            threading.Thread(target=visit, args=(site, pages, seed, over, times, cookie))
            for seed, (pages, cookie) in enumerate(people)
        ]
        for visitor in visitors:
            visitor.start()
        try:
            wait_until(lambda: site.sql("SELECT 1 FROM site_grading WHERE graded_at"), seconds=7200, every=1)
        finally:
            over.set()
        seconds, rows = time.monotonic() - began, site.get(f"{route}?limit=1000", teacher)[1]["items"]
        for visitor in visitors:
            visitor.join()
    shutil.rmtree(path)
    assert [row["status"] for row in rows] == ["graded"] * size
    return [
        show("the button to the drafts", seconds, "s", 600 * size / CLASS),
        *(show(f"{kind}, 95th percentile", p95(times[kind]), "ms", 300) for kind in own | staff),
        show("pages that failed", len(times["failed"]), "", 0),
    ]


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def visit(site, pages, seed, over, times, headers=None):
    chance = random.Random(seed)
    click = time.monotonic() + chance.random()
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=60)) as browser:
        while not over.is_set():
            time.sleep(max(0, click - time.monotonic()))
            kind, began = chance.choice(list(pages)), time.monotonic()
            browser.request("GET", chance.choice(pages[kind]), headers=headers or {})
            response = browser.getresponse()
            response.read()
            times[kind if response.status == 200 else "failed"].append(1000 * (time.monotonic() - began))
            click = max(click + 1, time.monotonic())


def pages_of(site):
    with closing(sqlite3.connect(site.folder.database)) as database:
        entrants = [number for (number,) in database.execute("SELECT id FROM site_entrant")]
    with Store.open(site.folder.ladder("main")) as store:
        games = [game_id for (game_id,) in store.query("SELECT id FROM games ORDER BY id LIMIT 5000")]
    return {
        "the table": ["/c/main/"],
        "an entrant's page": [f"/c/main/entrants/{number}" for number in entrants],
        "a replay": [f"/c/main/games/{game_id}" for game_id in games],
    }


def large(root, given):
    seconds, over = given.seconds, threading.Event()
    tokens = made(root / "large", 1000, 1_000_000)
    print(f"1,000 entrants and a million games, with {VISITORS} visitors for {seconds} s")
    began = time.monotonic()
    with LiveSite(root / "large", jobs=2) as site:
        started = time.monotonic() - began
        decided, rated = timed_upload(site, tokens[0])
        show("restart to the first verdict", started + decided, "s")
        show("restart to that upload's rating", started + rated, "s")
        pages, first, times = pages_of(site), stored(site), defaultdict(list)
        until, processes = time.monotonic() + seconds, [psutil.Process(site.process.pid), site.runner()]
        visitors = [
            threading.Thread(target=visit, args=(site, pages, seed, over, times)) for seed in range(VISITORS)
        ]
        for visitor in visitors:
            visitor.start()
        memory = []
        while time.monotonic() < until:
            if len(memory) % UPLOAD_EVERY == 0:
                site.upload(tokens[len(memory) // UPLOAD_EVERY % UPLOADERS], "bot.py", new_bot())
            memory.append([process.memory_info().rss / 2**20 for process in processes])
            time.sleep(1)
        over.set()
        for visitor in visitors:
            visitor.join()
        last = stored(site)
    with Store.open(site.folder.ladder("main")) as store:
        sides = [side for _, both in outcomes(store, range(first + 1, last + 1)) for side in both]
    met = [show(f"{kind}, 95th percentile", p95(times[kind]), "ms", 300) for kind in pages]
    show("pages served each second", sum(map(len, times.values())) / seconds, "")
    met.append(show("pages that failed", len(times["failed"]), "", 0))
    show("games played meanwhile", last - first, "")
    # The uploads answer at once, so any time loss of theirs is false.
    false_losses = sum(side.fault in ("timeout", "no_start") and side.name.startswith("e-") for side in sides)
    met += [show("false time losses", false_losses, "", 0), last > first]
    quarter = len(memory) // 4
    for name, sizes in zip(("server", "runner"), zip(*memory, strict=True), strict=True):
        before, after = statistics.median(sizes[quarter : 2 * quarter]), statistics.median(sizes[-quarter:])
        show(f"the {name}'s memory in the second quarter", before, "MB")
        met.append(show("  and its growth by the last", 100 * (after / before - 1), "%", 10))
    return met


PARTS = {each.__name__: each for each in (small, hanging, rush, idle, grading, large)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--students", type=int, default=CLASS)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = given.keep or Path(scratch)
        met = [each for part in given.parts for each in PARTS[part](root, given)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
