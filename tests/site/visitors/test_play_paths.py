"""A visitor's whole path: a real server and runner, real bots, and a real browser."""

import re

import pytest
import requests
from playwright.sync_api import expect

from diam_protocol import Game
from tests.report.browser import chromium, drawn_board, visiting
from tests.report.test_page_screens import _SERIOUS, AXE
from tests.site.browsing import LAPTOP, PHONE, press, sees
from tests.site.live import LiveSite
from tests.support import arena, wait_until

pytestmark = pytest.mark.slow
COLOURS = {"O": "orange", "R": "red", "M": "maroon", "B": "black"}
MOODY = """\
import time
from diam_protocol import run

turns = []

def choose(turn):
    turns.append(turn.ply)
    # Only a visitor's game gives this much time.
    last = turn.history[-1] if turn.time_ms == 900 else ""
    if last == "R@a":
        raise KeyError("<b>secret</b>")
    if last == "R@b":
        return "O@z"
    if last == "R@c":
        time.sleep(20)
    turn.info = f"<i>turn {len(turns)} of this process</i>"
    return turn.random.choice(turn.legal_moves)

run(choose)
"""


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("play") / "site").mkdir()
    (folder / "site.toml").write_text('[limits]\nvisitor_move_time = "900ms"')
    with LiveSite(folder, jobs=2) as site:
        site.rated("lookahead", 1)
        yield site


@pytest.fixture(scope="module")
def visit(live):
    with chromium() as browser:
        yield lambda screen: visiting(browser, live.url, **screen)


def spot(page, label):
    """The middle of what the board draws for that button."""
    drawn = page.get_by_role("button", name=re.compile(label)).locator(".spot, .grip").first
    drawn.scroll_into_view_if_needed()
    box = drawn.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def make(page, move, touch):
    """By the screen's coordinates, so that a button which lies under another fails."""
    if move[1] == "@":
        page.get_by_role("button", name=re.compile(f"^{COLOURS[move[0]]} ")).click()
        touch(*spot(page, f"Place {COLOURS[move[0]]} on {move[2]}"))
    else:
        touch(*spot(page, f"from level {move[1]} of {move[0]}"))
        touch(*spot(page, f"Shift to {move[2]}"))


def at_rest(page, plies, players=2):
    """The game once it has that many plies at least, and is over or waits for the visitor."""
    page.locator(".played code").nth(plies - 1).wait_for()
    page.locator(".target, .over").first.wait_for()
    game = Game(page.locator(".played").inner_text(), players=players)
    assert drawn_board(page)[0] == game.position.board
    return game


def begin(page, *choices):
    for name in choices:
        page.get_by_role("radio", name=re.compile(f"^{name}")).check()
    press(page, "Start the game")


def flaws(page):
    page.evaluate(AXE.read_text("utf-8"))
    return page.evaluate(_SERIOUS)


def test_a_first_visit_by_phone_from_the_lessons_to_the_solver_s_verdict(visit):
    pytest.importorskip("numba")
    with visit(PHONE) as page:
        tap = page.touchscreen.tap
        press(page, "Learn the rules")
        for move in ("R@c", "O@e", "R@g", "d1e"):
            make(page, move, tap)
            press(page, "Next")
        make(page, "d1e", tap)
        expect(page.get_by_text("so they win")).to_be_visible()
        press(page, "Try again")
        make(page, "f1e", tap)
        press(page, "Now play a bot")
        assert flaws(page) == []
        begin(page, "lookahead")
        make(page, "O@a", tap)
        at_rest(page, 2)
        assert flaws(page) == []
        press(page, "Take back")
        expect(page.locator(".played code")).to_have_count(0)
        make(page, "R@b", tap)
        game = at_rest(page, 2)
        page.reload()
        assert at_rest(page, 2).moves == game.moves and game.moves[0] == "R@b"
        while not game.outcome():
            make(page, worst(game.position), tap)
            game = at_rest(page, len(game.moves) + 1)
        expect(page.get_by_role("heading", name="lookahead wins")).to_be_visible()
        sees(page, "You lost it at")
        ply = int(re.search(r"ply (\d+)", page.get_by_text("You lost it at").inner_text())[1])
        press(page, "Show me")
        expect(page.locator(".notes")).to_contain_text(f"The move that lost the game. Ply {ply}, You")
        press(page, "Back to the board")
        press(page, "Try again from there")
        expect(page.locator(".played code")).to_have_text(list(game.moves[:ply]))


def worst(position):
    """A move after which the other side can win, or else one that builds toward that."""

    def harm(move):
        after = position.play(move)
        wins = after.winner is None and any(after.play(each).winner == 1 for each in after.legal_moves())
        return after.winner != 0, wins, "@" in move, len(position.board["abcdefgh".index(move[2])]) < 2

    return max(position.legal_moves(), key=harm)


def test_four_players_by_keyboard_and_mouse_through_a_restart(live, visit):
    with visit(LAPTOP) as page:
        press(page, "Play a bot")
        begin(page, "random", "Second", "4", "The bot")
        at_rest(page, 1, 4)
        for key in ("b", "ArrowRight", "Enter"):
            page.keyboard.press(key)
        game = at_rest(page, 5, 4)
        assert game.moves[1] == "M@c"
        address = page.url
        page.goto(f"{live.url}/learn")
        live.stop()
        live.start()
        page.goto(address)
        assert at_rest(page, 5, 4).moves == game.moves
        press(page, "Take back")
        expect(page.locator(".played code")).to_have_count(1)
        page.get_by_role("button", name="maroon 4 left").hover()
        page.mouse.down()
        page.mouse.move(*spot(page, "Place maroon on h"), steps=5)
        page.mouse.up()
        expect(page.locator(".played code").nth(2)).to_be_visible()
        expect(page.locator(".played code").nth(1)).to_have_text("M@h")
        press(page, "Choose another bot")
        begin(page, "greedy")
        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Resign")
        expect(page.get_by_text("You resigned.")).to_be_visible()
        press(page, "Swap sides")
        assert len(at_rest(page, 1).moves) == 1


def test_a_shift_by_keyboard_and_by_dragging(live, visit):
    with visit(LAPTOP) as page:
        page.goto(f"{live.url}/learn#4")
        for key in ("d", "d", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".target.shift .likeness")).to_have_text(["R", "O"] * 2)
        for key in ("e", "Enter", "Enter"):
            page.keyboard.press(key)
        page.mouse.move(*spot(page, "from level 1 of f"))
        page.mouse.down()
        page.mouse.move(*spot(page, "Place orange on e"), steps=10)
        page.mouse.up()
        expect(page.get_by_role("link", name="Now play a bot")).to_be_visible()


def test_an_owner_sees_info_and_faults_and_a_visitor_only_that_it_failed(live, visit):
    token = live.token("ann")
    assert live.verdict(live.upload(token, "bot.py", MOODY)["id"], token)["status"] == "active"
    link = arena("admin", live.folder.path, "reset", "ann", "--url", live.url).stdout
    with visit(LAPTOP) as owner, visit(PHONE) as visitor:
        owner.goto(re.search(r"http\S+", link)[0])
        for field in owner.locator("[type=password]").all():
            field.fill("a long phrase")
        owner.locator("main button.primary").click()
        owner.goto(f"{live.url}/c/main/")
        owner.get_by_role("link", name="ann", exact=True).last.click()
        press(owner, "Let visitors play my bot")
        own_page = owner.url
        press(owner, "Play my bot")
        begin(owner)
        for plies, move in ((2, "O@a"), (4, "O@c")):
            make(owner, move, owner.mouse.click)
            at_rest(owner, plies)
            expect(owner.locator(".told pre")).to_have_text("<i>turn 1 of this process</i>")

        press(visitor, "Play a bot")
        begin(visitor, "ann")
        faults = {"R@c": "ran out of time", "R@b": "played an illegal move", "R@a": "crashed"}
        for move, words in faults.items():
            if move != "R@c":
                press(visitor, "Take back")
            make(visitor, move, visitor.touchscreen.tap)
            expect(visitor.locator(".saying")).to_contain_text(f"ann {words}.")
        assert "secret" not in visitor.request.get(f"{visitor.url}/state").text()
        owner.goto(own_page)
        press(owner, "It failed in a game of 2 players")
        expect(owner.locator("pre.headline")).to_contain_text("<b>secret</b>")


def test_a_class_plays_one_house_bot_at_once(live):
    def begun():
        browser = requests.Session()
        browser.trust_env = False
        browser.get(address := f"{live.url}/c/main/play")
        form = {"bot": 2, "players": 3, "team": 1, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        state = f"{browser.post(address, form).url}/state"
        return lambda: (shown := browser.get(state).json())["turn"] != "bot" and shown

    for answered in [begun() for _ in range(12)]:
        shown = wait_until(answered, every=0.1)
        assert (shown["turn"], len(shown["replay"]["moves"])) == ("visitor", 1)
