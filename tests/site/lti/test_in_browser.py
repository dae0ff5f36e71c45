"""A teacher and a student come from another site's frame, in a browser that withholds cookies there."""

from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from django.conf import settings
from playwright.sync_api import expect

from diam_arena.site import web
from diam_arena.site.accounts.models import Account
from diam_arena.site.lti.models import AssignmentLink
from tests.report.browser import chromium
from tests.site.browsing import PHONE, press, sees
from tests.site.lti.launching import make_course
from tests.site.lti.platform import serving

KEEPS_COOKIES = (
    "() => (document.cookie = 'trial=1; SameSite=None; Secure') && document.cookie.includes('trial')"
)


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


def opened(page, address):
    """Open a platform's page, and return the tab that its frame's button opens."""
    page.goto(address)
    button = page.frame_locator("iframe").get_by_role("button", name="Open in a new tab")
    button.wait_for()
    assert not page.frames[1].evaluate(KEEPS_COOKIES)
    with page.context.expect_page() as tab:
        button.click()
    tab.value.locator("header.masthead").wait_for()
    return tab.value


def test_from_a_frame_without_cookies(campus, monkeypatch):
    course = make_course("ai", "ai-one", context=None)
    tess = Account.objects.create_user("tess", password="a long phrase")
    course.community.members.create(account=tess, role="teacher")
    with (
        serving(make_server("127.0.0.1", 0, web.application(), Server, WSGIRequestHandler)) as server,
        chromium("--test-third-party-cookie-phaseout") as browser,
    ):
        monkeypatch.setattr(settings, "SITE_URL", site := f"http://127.0.0.1:{server.server_port}")
        campus.install(site)
        page = browser.new_context().new_page()
        tab = opened(page, f"{campus.url}/course?who=tess&do=pick")
        press(tab, "Sign in to my account")
        tab.locator("[name=login]").fill("tess")
        tab.locator("[name=password]").fill("a long phrase")
        tab.locator("form.stack").get_by_role("button", name="Sign in").click()
        tab.get_by_role("button", name="I am tess").click()
        tab.locator("[name=course]").select_option("ai")
        press(tab, "Link it")
        press(tab, "Task ai-one")
        sees(tab, "Close this tab")
        expect(page.frame_locator("iframe").get_by_text("Linked Task ai-one")).to_be_visible()

        page.goto(f"{campus.url}/course?who=tess&do=pick&top=1", wait_until="commit")
        page.get_by_role("button", name="Task ai-one").click()
        sees(page, "Linked Task ai-one")

        tab = opened(browser.new_context(**PHONE).new_page(), f"{campus.url}/course?who=sam&do=open")
        tab.wait_for_url(f"{site}/c/ai-one/assignment/")
        assert tab.evaluate(KEEPS_COOKIES)
        tab.reload()
        expect(tab.locator("a.me")).to_have_text("Sam.Student")
    assert course.community.members.students().get().roster_name == "Sam Student"
    assert AssignmentLink.objects.get().line_item_url == f"{campus.url}/items/1"
