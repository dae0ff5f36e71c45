"""league --live, with a league that plays only when the test lets it."""

import json
import re
import signal
import socket
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from diam_arena.errors import MachineError
from diam_arena.report.live import serving
from diam_arena.report.live_feed import Feed
from diam_arena.report.live_server import address_of, is_own_name
from diam_arena.results.store import Store
from tests.report.browser import visiting
from tests.report.made_up_league import made_up_game, store_league
from tests.support import ARENA, arena, games, sdk_bot, wait_until


@contextmanager
def held_league(root, *more):
    """A live league of two games. A bot waits in each for the file gate0 or gate1, after its seat."""
    on_turn = f"""
        deadline = time.monotonic() + 200
        while not os.path.exists({str(root / "gate")!r} + str(turn.seat)) and time.monotonic() < deadline:
            time.sleep(0.01)
        turn.info = "private info"
    """
    bot = sdk_bot(root / "held.py", on_turn)
    flags = ["--live", "--openings=1", "--move-time=none", "--start-time=60s", "--sandbox=off", "--jobs=1"]
    command = [*ARENA, "league", bot, "random", "--out", root / "out", *flags, *more]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = next(filter(None, (re.search(r"http://\S+", line) for line in process.stderr)))
            yield process, found[0]
        finally:
            process.terminate()


def get(url, path, method="GET", **headers):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=120)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def server_of(pid):
    # Unlike cmdline(), as_dict bears with a child of an earlier test that has ended.
    children = psutil.Process(pid).children()
    return next(child for child in children if "live_server" in str(child.as_dict(["cmdline"])))


def test_an_open_page_follows_the_league_to_its_end(browser, tmp_path):
    with held_league(tmp_path) as (process, url), visiting(browser, url) as page:
        expect(page.locator("h1")).to_have_text("No games yet")
        expect(page.locator(".status")).to_have_text("Live")
        (tmp_path / "gate0").touch()
        expect(page.locator("a.game")).to_have_count(1)
        expect(page.locator("h1")).to_contain_text("leads")
        page.get_by_role("button", name="Start").click()
        focused = page.locator(".standings").get_by_role("link", name="random")
        focused.focus()
        assert "private info" not in get(url, "/")[1]

        assert "Unfinished: these tables hold 1 of 2" in arena("report", tmp_path / "out").stdout
        assert "private info" in (tmp_path / "out" / "report.html").read_text("utf-8")

        (tmp_path / "gate1").touch()
        expect(page.locator(".status")).to_have_text("Finished")
        expect(page.locator("a.game")).to_have_count(2)
        assert page.locator(".counter").inner_text() == "Start", "an update disturbed the game on show"
        expect(focused).to_be_focused()
        assert process.wait() == 0
        expect(page.locator(".standings tbody tr td:nth-child(4)")).to_have_text(["2", "2"])
        page.locator("a.game").first.click()
        expect(page.locator("button.move")).to_have_count(len(games(tmp_path / "out")[-1]["moves"]))


@pytest.mark.slow
def test_the_league_waits_for_neither_a_stalled_viewer_nor_the_server(tmp_path):
    with held_league(tmp_path) as (process, url):
        with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as stalled:
            stalled.sendall(b"GET / HTT")
            assert get(url, "/")[0] == 200
            server = server_of(process.pid)
            assert server.nice() == 19
            server.suspend()
            try:
                (tmp_path / "gate0").touch()
                (tmp_path / "gate1").touch()
                wait_until((tmp_path / "out" / "report.html").exists)
            finally:
                server.resume()
            assert process.wait() == 0
        assert [game["faults"] for game in games(tmp_path / "out")] == [[], []]
        assert not server.is_running()


def test_the_server_goes_when_the_league_is_killed(tmp_path):
    with held_league(tmp_path) as (process, _):
        server = server_of(process.pid)
        process.kill()
        wait_until(lambda: not psutil.pid_exists(server.pid) or _is_zombie(server))


def _is_zombie(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_serves_this_run_on_loopback_and_nothing_else(tmp_path):
    old, stored, later = (made_up_game(number, "ab") for number in range(3))
    store_league(tmp_path, "ab", [old])
    store_league(tmp_path, "ab", [stored], [later.id])
    with Store.open_to_write(tmp_path) as store, serving(tmp_path) as live:
        url = live.address
        sockets = server_of(None).net_connections()
        assert [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
        for path in ("/league.sqlite", "/report.html", "/logs/", "/../league.sqlite", "/league.json/"):
            assert get(url, path)[0] == 404
        assert get(url, "/", "POST")[0] == 501
        status, text, _ = get(url, "/", Host="another-name.invalid")
        assert status == 403 and "--host" in text

        _, text, headers = get(url, "/league.json")
        assert json.loads(text)["list"]["ids"] == stored.id
        seen = {"If-None-Match": headers["ETag"]}
        assert get(url, "/league.json", **seen)[0] == 304
        store.add([later])
        text = wait_until(lambda: get(url, "/league.json", **seen)[1])
        assert json.loads(text)["list"]["ids"] == f"{stored.id} {later.id}"
        assert str(tmp_path) not in text


def test_the_last_update_follows_a_schedule_that_was_cut_short(tmp_path):
    kept, surplus = made_up_game(0, "ab"), made_up_game(1, "ab")
    feed = Feed(store_league(tmp_path, "ab", [kept, surplus], ["unplayed"]))
    assert json.loads(feed.snapshot().data)["scheduled"] == 3
    store_league(tmp_path, "ab", [kept])
    feed.end()
    data = json.loads(feed.snapshot().data)
    assert (data["scheduled"], data["list"]["ids"], data["live"]) == (1, kept.id, "ended")


@pytest.mark.slow
def test_it_keeps_serving_at_the_address_asked_for(tmp_path):
    with socket.create_server(("127.0.0.2", 0)) as taken:
        port = taken.getsockname()[1]
        with (
            pytest.raises(MachineError, match=f"port {port} is in use. Choose another --port"),
            serving(store_league(tmp_path / "other", "ab", []), "127.0.0.2", port),
        ):
            pass
    for gate in ("gate0", "gate1"):
        (tmp_path / gate).touch()
    with held_league(tmp_path, "--host=127.0.0.2", f"--port={port}", "--keep-serving") as (process, url):
        assert url == f"http://127.0.0.2:{port}/"
        assert any("Still serving" in line for line in process.stderr)
        wait_until(lambda: json.loads(get(url, "/league.json")[1])["live"] == "ended")
        assert json.loads(get(url, "/league.json")[1])["games"] == 2
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0


def test_it_answers_to_this_machines_names_alone():
    assert address_of("0.0.0.0", 80) == f"http://{socket.gethostname()}:80/"
    assert address_of("::1", 80) == "http://[::1]:80/"
    own = ("127.0.0.2:80", "[::1]:80", "LOCALHOST", "hall.invalid:80", socket.gethostname())
    assert all(is_own_name(name, "hall.invalid") for name in own)
    assert not any(
        is_own_name(name, "hall.invalid") for name in ("", "[", "other.invalid", "127.0.0.1.invalid")
    )


@pytest.mark.slow
def test_the_game_on_show_waits_for_the_reader_and_a_lost_league_points_to_the_report(browser, tmp_path):
    first, second, third = (made_up_game(number, "ab") for number in range(3))
    store_league(tmp_path, "ab", [first], [second.id, third.id])
    with Store.open_to_write(tmp_path) as store, serving(tmp_path) as live, browser.new_page() as page:
        page.clock.install()
        page.goto(live.address)
        on_show = page.get_by_role("link", name="Open the replay")
        page.get_by_role("button", name="End").click()
        page.get_by_role("button", name="Back", exact=True).click()
        store.add([second])
        expect(page.locator(".latest a")).to_have_count(2)
        page.clock.fast_forward(10_000)
        expect(on_show).to_have_attribute("href", f"#game={first.id}")
        page.keyboard.press("End")
        page.clock.fast_forward(5000)
        expect(on_show).to_have_attribute("href", f"#game={second.id}")

        server_of(None).kill()
        expect(page.locator(".notice")).to_contain_text("The last ones are in report.html")
