import logging

import pytest
from django.core import checks
from django.test import Client, override_settings

from diam_arena.errors import InputError
from diam_arena.site.config import read_config
from diam_arena.site.settings import web_settings


def test_django_s_deployment_checks_pass_under_https(main, site):
    def complaints():
        return [
            each.id for each in checks.run_checks(include_deployment_checks=True) if not each.is_silenced()
        ]

    assert "security.W008" in complaints()
    given = web_settings(site, "https://diam.example.edu/")
    with override_settings(**{name: value for name, value in given.items() if name != "INSTALLED_APPS"}):
        assert complaints() == []
        visitor = Client(headers={"Host": "diam.example.edu"})
        assert visitor.get("/")["Location"] == "https://diam.example.edu/"
        assert visitor.get("/accounts/login/", secure=True).cookies["csrftoken"]["secure"]
        assert visitor.get("/", secure=True)["Strict-Transport-Security"] == "max-age=2592000"
        assert Client(headers={"Host": "other.example"}).get("/", secure=True).status_code == 400


@pytest.mark.parametrize("url", ["diam.example.edu", "https://example.edu/diam", "http://[", "http://a:b"])
def test_a_bad_address_is_refused(site, url):
    with pytest.raises(InputError, match="--url"):
        web_settings(site, url)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[limits]\nupload_size = 20", 'upload_size = "20": a bare number has no unit'),
        ("[limits]\nuploads_per_hour = 2", 'Did you mean "uploads_an_hour"'),
        ("limits = 3", "a heading in square brackets"),
        ('[openid]\nserver_url = "https://x.example"', "has no client_id.* your provider gives"),
        ('[openid]\nserver_url = "http://x.example"', "Give its https address"),
        ('[openid]\ntrusted_domains = "x.example"', "expected a list"),
    ],
)
def test_a_slip_in_site_toml_is_named(site, text, words):
    site.settings.write_text(text)
    with pytest.raises(InputError, match=words):
        read_config(site)


def test_the_site_s_log_holds_no_link():
    [handler] = logging.getLogger("django").handlers[:1]
    record = logging.makeLogRecord({"msg": "Internal Server Error: %s", "args": ("/welcome/4f1c",)})
    assert handler.format(record) == "Internal Server Error: /welcome/..."
