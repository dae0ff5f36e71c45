"""What a person does on the site's pages, in a real browser."""

from playwright.sync_api import expect

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"}


def press(page, name):
    """Every page that is left by a press must have fitted the screen."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).first.click()
    page.wait_for_load_state()


def make_account(page, name):
    page.locator("[name=username]").fill(name)
    for field in ("password1", "password2"):
        page.locator(f"[name={field}]").fill("a long phrase")
    press(page, "Make my account")


def sign_in(page, url, name):
    page.goto(f"{url}/accounts/login/")
    page.locator("[name=login]").fill(name)
    page.locator("[name=password]").fill("a long phrase")
    page.locator("main").get_by_role("button", name="Sign in").click()
    page.wait_for_load_state()


def choose(page, name, text):
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    )


def fetch(page, name, folder):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible(timeout=120_000)
