"""An organiser's slips in a real browser: a double click, a reload after a restart, and tabs left open."""

from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.report.browser import chromium
from tests.site.browsing import PHONE, make_account, press, sees
from tests.site.live import LiveSite

pytestmark = pytest.mark.slow


def test_slips_spoil_nothing(tmp_path):
    with LiveSite(tmp_path / "site") as live, chromium() as browser:
        live.sql("UPDATE site_entrant SET is_withdrawn = 1 WHERE key != 'random'")
        # Some of these answers are refusals, which `visiting` would take for faults.
        phone = browser.new_context(base_url=live.url, **PHONE)
        page, other = phone.new_page(), phone.new_page()
        page.goto(live.link)
        make_account(page, "olga")
        other.goto("/c/main/manage/settings")

        page.goto("/c/main/manage/rounds")
        page.get_by_label("Cut-off").first.fill("2999-01-01T18:00")
        page.get_by_label("Repeat it every week").check()
        # The first click reaches the site, and the browser drops its answer.
        page.evaluate(
            "form => fetch('', {method: 'POST', body: new FormData(form), redirect: 'manual'})",
            page.locator("form").first.element_handle(),
        )
        press(page, "Plan the round")
        sees(page, "Round 1 is planned")
        press(page, "Cancel Round 1")
        sees(page, "Its weekly series ends")
        press(page, "Cancel Round 1")
        sees(page, "You cancelled Round 1")
        press(page, "Bring it back")
        assert live.sql("SELECT number, status FROM site_round") == [(1, "planned")]

        page.goto("/account")
        press(page, "Make a token")
        token = page.get_by_text("diam_").filter(has_not_text="DIAM_API").first.inner_text()
        live.stop()
        live.start()
        page.reload()
        sees(page, token)
        assert live.sql("SELECT count(*) FROM site_apitoken") == [(1,)]

        page.goto("/c/main/manage/settings")
        page.get_by_label("Whoever has the invitation link").check()
        page.get_by_label("Public").uncheck()
        press(page, "Save the settings")
        press(other, "Save the settings")
        sees(other, '"Public" to no')

        other.goto("/c/main/rounds/1")
        tops = other.locator(".masthead .tabs a").evaluate_all("tabs => tabs.map(tab => tab.offsetTop)")
        assert list(Counter(tops).values()) == [3, 3]
        page.goto("/account")
        press(page, "Sign out")
        expect(other.locator("body.shut")).to_have_count(1, timeout=120_000)
        assert "signed out" in other.evaluate("getComputedStyle(document.body, '::after').content")
