"""Browsers for tests of pages. A page that logs an error, or asks for anything but itself, fails its test."""

import shutil
import socket
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support import need

FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "ui.prefersReducedMotion": 1,
}
PATIENCE_MS = 60_000

# Reads the pieces from where they are drawn, by the cells' labels, so that it shares no code with the page.
READ_BOARD = """board => {
  const middle = (node) => {
    const { x, y, width, height } = node.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  };
  const away = (a, b) => Math.hypot(middle(a)[0] - middle(b)[0], middle(a)[1] - middle(b)[1]);
  const labels = [...board.querySelectorAll(".cell-name")];
  const cellOf = (piece) => labels.toSorted((a, b) => away(a, piece) - away(b, piece))[0].textContent;
  const pieces = [...board.querySelectorAll(".piece")]
    .filter((piece) => piece.getBoundingClientRect().width)
    .sort((a, b) => away(a, board) - away(b, board));
  return [..."abcdefgh"].map((cell) => pieces
    .filter((piece) => cellOf(piece) === cell)
    .map((piece) => [piece.textContent, piece.matches(".winning"), piece.matches(".moved")]));
}"""


@contextmanager
def chromium(*flags):
    need("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*FLAGS, *flags])
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def firefox(folder):
    """The system's own, which Playwright cannot drive. Its profile and its log go in `folder`."""
    from marionette_driver.marionette import Marionette

    need("firefox-esr")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = Marionette(
        "127.0.0.1",
        port,
        bin=shutil.which("firefox-esr"),
        headless=True,
        prefs=FIREFOX_OFFLINE,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
    )
    try:
        driver.start_session()
        driver.timeout.implicit = PATIENCE_MS / 1000
        yield driver
    finally:
        driver.cleanup()


@contextmanager
def visiting(browser, address, start="", **options):
    """The page at `start` under `address`, which is a path or a server's root."""
    url = address if isinstance(address, str) else address.absolute().as_uri()
    problems = []
    with browser.new_context(reduced_motion="reduce", **options) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda request: request.url.startswith(url) or problems.append(request.url))
        page.goto(url + start)
        yield page
    assert problems == []


def go(page, fragment):
    """Follow a link within the page, and return once the page has heard of it."""
    page.evaluate(
        """to => to === location.hash || new Promise((done) => {
          addEventListener("hashchange", () => done(), { once: true });
          location.hash = to;
        })""",
        fragment,
    )


def drawn_board(scope):
    """The stacks as the rules spell them, then the lit pieces and the outlined ones as (cell, level)."""
    stacks = scope.locator(".board").evaluate(READ_BOARD)
    pieces = [
        ((cell, level), piece) for cell, stack in enumerate(stacks) for level, piece in enumerate(stack, 1)
    ]
    return (
        tuple("".join(piece[0] for piece in stack) for stack in stacks),
        [place for place, piece in pieces if piece[1]],
        [place for place, piece in pieces if piece[2]],
    )


def rows(scope, selector):
    """The text of each cell, without the small print."""
    return scope.locator(selector).evaluate_all(
        """rows => rows.map(row => [...row.cells].map(cell =>
          (cell.matches(".who") && cell.querySelector(".name") || cell).innerText.trim()))"""
    )


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def figures(scope):
    labels, values = (scope.locator(f".tiles {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(labels, values, strict=True))
