"""Every view with real names on real screens, through axe-core, and in Firefox."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from diam_protocol import Game
from tests.report.browser import READ_BOARD, firefox, go, visiting
from tests.report.gallery import BROKEN, MARKED, NAMES

pytestmark = pytest.mark.slow

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
LEAGUE = ("standings", "games", "league", f"bot={BROKEN}", f"game={MARKED.id}&ply=9")
VIEWS = {
    "league": LEAGUE,
    "crowd": ("standings", f"bot={NAMES[0]}"),
    "knockout": ("standings", "show", "show&after=start"),
    **dict.fromkeys(("swiss", "ladder", "gauntlet", "match", "teams"), ("standings",)),
}

_FLAWS = """() => {
  const shown = (what) => [...document.querySelectorAll(what)].filter((node) => node.checkVisibility());
  const box = (node) => node.getBoundingClientRect();
  const sticksOut = (name) => {
    const [inner, outer] = [box(name), box(name.closest("td, th, .party, .entry, .seat, h1, p, div"))];
    return inner.right > outer.right + 2 || inner.left < outer.left - 2;
  };
  const overprints = (label, index, all) =>
    label.parentNode === all[index + 1]?.parentNode && box(label).right > box(all[index + 1]).left;
  return [
    document.documentElement.scrollWidth > innerWidth && "the page scrolls sideways",
    ...shown(".standings").map((each) => each.scrollWidth > each.clientWidth && "the table is too wide"),
    ...shown(".name").filter(sticksOut).map((name) => `${name.textContent} does not fit`),
    ...shown(".plot.axis").map((axis) => box(axis).width < 130 && "the rating chart is too narrow"),
    ...shown(".axis span, .ticks span").filter(overprints).map((tick) => `${tick.textContent} overprints`),
  ].filter(Boolean).slice(0, 3);
}"""
_SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"], preload: false })).violations
  .filter(({ impact }) => impact === "serious" || impact === "critical")
  .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""


@pytest.mark.parametrize("kind", VIEWS)
def test_every_view_fits_every_screen(browser, gallery, kind):
    flaws = []
    with visiting(browser, gallery(kind)) as page:
        for view in VIEWS[kind]:
            go(page, f"#{view}")
            for width in (390, 1024, 1280):
                page.set_viewport_size({"width": width, "height": 720})
                flaws += [(view, width, flaw) for flaw in page.evaluate(_FLAWS)]
    assert not flaws, "\n".join(map(str, flaws))


def test_the_crosstables_headings_stay_in_view(browser, gallery):
    with visiting(browser, gallery("league"), viewport={"width": 390, "height": 664}) as page:
        crosstable = page.locator(".crosstable")
        crosstable.evaluate("box => { box.scrollIntoView(); box.scrollTo(9999, 9999); }")
        for scope in ("col", "row"):
            expect(crosstable.locator(f"th[scope={scope}]").last).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(browser, gallery, scheme):
    if not AXE.exists():
        pytest.skip("axe-core is not installed: run `npm install --no-package-lock`")
    views = {
        "teams": ("standings", "league"),
        "knockout": ("standings", "show&after=start"),
        "league": (f"games&fault={NAMES[1]}", f"bot={BROKEN}", f"game={MARKED.id}&ply=9"),
    }
    found = []
    for kind, fragments in views.items():
        with visiting(browser, gallery(kind), color_scheme=scheme) as page:
            page.evaluate(f"() => {{ {AXE.read_text('utf-8')} }}")
            for view in fragments:
                go(page, f"#{view}")
                found += [(kind, view, each) for each in page.evaluate(_SERIOUS)]
    assert not found, "\n".join(map(str, found))


def test_the_main_paths_in_firefox(gallery, tmp_path):
    from marionette_driver.keys import Keys

    with firefox(tmp_path) as driver:

        def find(selector):
            return driver.find_element("css selector", selector)

        def run(function, *arguments):
            return driver.execute_script(f"return ({function})(...arguments)", arguments, sandbox=None)

        driver.navigate(gallery("league").as_uri())
        assert run(_FLAWS) == []
        cell = f'a.heat[title^="{NAMES[0]} against {NAMES[1]}:"]'
        run("cell => cell.scrollIntoView({ block: 'center' })", find(cell))
        place = run("() => scrollY")
        find(cell).click()
        find(f'a.game[href$="{MARKED.id}"]').click()
        find(".viewer").send_keys("m")
        assert "Ply 5 " in find(".caption").text
        find(".viewer").send_keys(Keys.END)
        stacks = tuple("".join(piece[0] for piece in stack) for stack in run(READ_BOARD, find(".board")))
        assert stacks == Game(MARKED.moves).position.board
        run("() => history.go(-2)")
        find(".crosstable")
        assert run("() => scrollY") == pytest.approx(place, abs=1) != 0

        driver.navigate(gallery("knockout").as_uri() + "#show&after=start")
        find(".show header .primary").click()
        find(".show").send_keys(Keys.END)
        assert "wins with a diam" in find(".result").text
