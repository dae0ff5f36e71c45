"""The organiser's and the entrant's whole paths: a real server and runner, real bots, and a real browser."""

import re
import zipfile
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.report.browser import chromium, visiting
from tests.site.browsing import LAPTOP, PHONE, choose, fetch, make_account, press, sees
from tests.site.live import RANDOM_BOT, LiveSite
from tests.support import arena, need

pytestmark = pytest.mark.slow
TALKER = RANDOM_BOT.replace("lambda turn: ", "lambda turn: print('<b>thinking</b>') or ")


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("paths") / "site") as site:
        yield site


@pytest.fixture(scope="module")
def visit(live):
    with chromium() as browser, ExitStack() as pages:
        yield lambda screen: pages.enter_context(visiting(browser, live.url, **screen))


def drag(page, path):
    """As from the desktop, which only the browser itself can do for a folder."""
    box, browser = page.locator(".drop").bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send(
            "Input.dispatchDragEvent", {"type": step, "x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        )


@pytest.fixture(scope="module")
def olga(live, visit):
    """She makes her account, and leaves `main` one house bot, so that the runner soon rests."""
    page = visit(LAPTOP)
    page.goto(live.link)
    make_account(page, "olga")
    sees(page, "All is well")
    press(page, "Settings")
    for name in ("greedy", "mirror", "lookahead"):
        page.get_by_label(name, exact=True).uncheck()
    press(page, "Save the settings")
    sees(page, "The settings are saved")
    return page


def test_an_entrant_s_path_on_a_laptop(live, visit, olga, tmp_path):
    need("cc")
    spectator, ann = visit(LAPTOP), visit(LAPTOP)
    press(spectator, "Main ladder")
    spectator.evaluate("window.isSamePage = true")
    press(ann, "Make an account")
    make_account(ann, "ann")
    press(ann, "Get a starter")
    zipfile.ZipFile(fetch(ann, "C", tmp_path)).extractall(tmp_path)
    assert "## The game" in fetch(ann, "Download the rules", tmp_path).read_text()
    press(ann, "My bot")
    choose(ann, "bot.py", TALKER)
    sees(ann, "It passed its check, and is playing")
    first = ann.url.rpartition("/")[2]
    expect(spectator.locator("tr[data-key=ann] .estimate")).to_be_visible()
    assert spectator.evaluate("window.isSamePage")
    spectator.close()

    press(ann, "Upload another")
    choose(ann, "bot.py", RANDOM_BOT.replace("turn.legal_moves", "turn.legal_movs"))
    sees(ann, "v1 goes on playing")
    expect(ann.locator(".headline")).to_contain_text("legal_movs")
    sees(ann, "diam-arena debug mybot --players 2 --moves")
    live.rated("ann")
    press(ann, "Upload another")
    drag(ann, tmp_path / "mybot")
    sees(ann, "It passed its check, and is playing")
    sees(ann, "mybot.zip")
    press(ann, "Upload another")
    press(ann, "Go back to v1")
    sees(ann, "Version 1 plays again")
    expect(ann.locator(".history polyline")).to_be_attached()

    ann.goto(f"{live.url}/c/main/games?entrant=ann&opponent=random&result=lost&version={first}")
    ann.locator("a.game").first.click()
    expect(ann.locator(".board")).to_be_visible()
    sees(ann, "<b>thinking</b>")
    (tmp_path / "bot.py").write_text(TALKER)
    again = arena("debug", tmp_path / "bot.py", "--game", fetch(ann, "Download the file for debug", tmp_path))
    assert "That is the answer in the game" in again.stdout, again.stdout

    press(ann, "My bot")
    ann.get_by_label("Rival").fill("random")
    press(ann, "Ask for a match")
    expect(ann.locator("a.game")).to_have_count(4)
    ann.locator("a.game").first.click()
    sees(ann, "An unrated game")
    ann.close()


def test_an_organiser_s_and_an_entrant_s_path_on_a_phone(live, visit, olga, tmp_path):
    need("javac", "mvn")
    olga.set_viewport_size(PHONE["viewport"])
    press(olga, "Organise")
    press(olga, "New competition")
    for label, text in {"Title": "Class cup", "Short name": "cup", "Description": "Be **kind**."}.items():
        olga.get_by_label(label, exact=True).fill(text)
    olga.get_by_label("Those on a roster").check()
    for label in ("Public", "greedy", "mirror", "lookahead"):
        olga.get_by_label(label, exact=True).uncheck()
    press(olga, "Make the competition")
    choose(olga, "class.csv", "ID;Name\r\n7;Zoë Roy\r\n")
    press(olga, "Show the changes")
    press(olga, "Apply these changes")
    sees(olga, "Not joined 1")
    [link] = re.findall(
        r"http\S+", fetch(olga, "Download the list, with links", tmp_path).read_text("utf-8-sig")
    )

    zoe = visit(PHONE)
    zoe.goto(link)
    sees(zoe, "Zoë Roy")
    press(zoe, "Make an account")
    make_account(zoe, "zoe")
    press(zoe, "Join as zoe")
    zoe.get_by_label("Name in the table").fill("Night owl")
    press(zoe, "Save name")
    zoe.locator("input[type=file]").set_input_files(fetch(zoe, "Java", tmp_path))
    sees(zoe, "It passed its check, and is playing")
    press(zoe, "Standings")
    expect(zoe.locator("tr[aria-current]")).to_contain_text("Night owl")
    zoe.locator("a.game").first.click()
    expect(zoe.locator(".board")).to_be_visible()

    olga.goto(zoe.url)
    press(olga, "Play it again")
    sees(olga, "Played 1 game again")
    press(olga, "People")
    press(olga, "Night owl")
    olga.get_by_label("Reason").fill("It is the starter")
    press(olga, "Disqualify")
    press(zoe, "My bot")
    sees(zoe, "disqualified: It is the starter")
    press(olga, "Organise")
    press(olga, "Log")
    sees(olga, "disqualified Night owl")
