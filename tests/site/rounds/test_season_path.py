"""A season's whole path: a real server and solver, real bots, a kill, a projector and a spectator's phone."""

import subprocess
import time
import zipfile

import pytest
from playwright.sync_api import expect

from tests.report.browser import chromium, visiting
from tests.site.browsing import LAPTOP, PHONE, fetch, make_account, press, sees
from tests.site.live import RANDOM_BOT, LiveSite
from tests.support import all_gone, arena, wait_until

pytestmark = pytest.mark.slow
TELLS_ITS_PROCESS = f"print('a new process')\n{RANDOM_BOT}"
API = "/api/v1/competitions/main"


def test_from_the_first_round_to_the_exported_pages(tmp_path):
    with LiveSite(tmp_path / "site") as live, chromium() as browser:
        link, token = live.link, live.token("ann")
        live.sql("UPDATE site_entrant SET is_withdrawn = 1 WHERE key IN ('lookahead', 'mirror')")
        version = live.verdict(live.upload(token, "bot.py", TELLS_ITS_PROCESS)["id"], token)["id"]
        live.rated("ann", 4)
        with visiting(browser, live.url, **LAPTOP) as olga:
            olga.goto(link)
            make_account(olga, "olga")
            olga.goto(f"{live.url}/c/main/manage/rounds")
            olga.get_by_label("Openings").first.fill("5")
            press(olga, "Plan the round")
            sees(olga, "This salted hash")
            promised = olga.locator("pre").first.inner_text()
            olga.goto("about:blank")
            wait_until(lambda: live.get(f"{API}/rounds/1/games")[1]["count"])
            family = live.family()
            live.process.kill()
            wait_until(lambda: all_gone(family))
            live.start()
            olga.goto(f"{live.url}/c/main/rounds/1")
            sees(olga, "Round 1: greedy tops the table")
            check_round(live, olga, token, version, promised, tmp_path)
            show_final(live, olga, browser)
            olga.goto(f"{live.url}/c/main/manage/rounds")
            sees(olga, "Publish it anywhere")
            zipfile.ZipFile(fetch(olga, "Download the pages", tmp_path)).extractall(tmp_path)
        live.stop()
        with visiting(browser, tmp_path / "main", "/index.html", **LAPTOP) as reader:
            sees(reader, "The season's table")
            expect(reader.locator("tr[data-key=ann]")).to_have_count(2)
            press(reader, "Final")
            sees(reader, "Champion")
            press(reader, "Games, replays and the show")
            sees(reader, "greedy wins the final")


def check_round(live, page, token, version, promised, folder):
    table = live.get(f"{API}/rounds/1")[1]["standings"]
    assert sum(row["points"] for row in table) == live.get(f"{API}/rounds/1/games")[1]["count"] == 30
    assert [row["version"] for row in table if row["entrant"] == "ann"] == [version]
    page.get_by_text("The openings", exact=True).click()
    hashing, making = page.locator(".command code").all_inner_texts()
    assert subprocess.check_output(hashing, shell=True, text=True).split()[0] == promised
    arena(*making.split()[1:], "--out", folder / "book.txt")
    games = live.get(f"{API}/rounds/1/games?entrant=ann")[1]["items"]
    openings = {" ".join(game["moves"][: game["opening"]]) for game in games}
    assert len(openings) == 5 and openings <= set((folder / "book.txt").read_text().splitlines())
    # The ladder's process was there already, so this one was started for the round.
    first = live.get(f"{API}/rounds/1/games/{games[-1]['id']}/logs", token)[1]["items"][0]
    assert "a new process" in first["log"]
    assert "greedy" in arena("report", live.folder.round("main", 1)).stdout


def show_final(live, olga, browser):
    olga.goto(f"{live.url}/c/main/manage/rounds")
    olga.get_by_label("The best").fill("3")
    olga.get_by_label("Of", exact=True).select_option("Round 1")
    olga.get_by_label("House bots can qualify").check()
    press(olga, "Plan the final")
    sees(olga, "Lead the show")
    final = f"{live.url}/c/main/rounds/2"
    with visiting(browser, live.url, **PHONE) as bracket, visiting(browser, live.url, **PHONE) as fan:
        bracket.goto(final)
        fan.goto(f"{final}/show")
        sees(bracket, "to be revealed")
        sees(fan, "Waiting for the next game")
        press(olga, "Rehearse, and reveal nothing")
        press(olga, "Begin")
        press(olga, "Next")
        press(olga, "Leave")
        press(olga, "Lead the show")
        # The test alone moves the projector's show on.
        olga.clock.pause_at(time.time() + 60)
        press(olga, "Begin")
        sees(olga, "game 1")
        assert live.get(f"{API}/rounds/2/games")[1]["count"] == 0
        press(olga, "Next")
        sees(fan, "Semi-finals · game 1")
        sees(bracket, "being revealed")
        expect(bracket.locator(".meeting .points")).to_have_count(2)
        assert live.get(f"{API}/rounds/2/games")[1]["count"] == 1
        olga.reload()
        press(olga, "Next")
        sees(olga, "Semi-finals · game 2")
        while not olga.get_by_text("wins the final").count():
            olga.keyboard.press("PageDown")
        sees(bracket, "greedy wins the final")
        sees(bracket, "Champion")
        expect(fan.get_by_text("Final · game").or_(fan.get_by_text("wins the final"))).to_be_visible(
            timeout=120_000
        )
        olga.clock.resume()
        assert bracket.evaluate("document.documentElement.scrollWidth <= innerWidth")
