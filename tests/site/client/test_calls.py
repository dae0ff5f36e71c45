"""What `submit` does with a site that answers badly."""

import gzip
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from diam_arena.errors import InputError
from diam_arena.site.client.addresses import Address, read_address
from diam_arena.site.client.answers import Competition
from diam_arena.site.client.calls import LONGEST_ANSWER, Client, UnreachableError

VERSION = b'{"id": 1, "status": "waiting", "entrant": "ann"}'


@contextmanager
def answering(status, body=b"", headers=()):
    """Serve one answer, or hang up if `status` is None. Gives a client, and the requests that came."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            if status:
                self.send_response_only(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                with suppress(ConnectionError):
                    self.wfile.write(body)

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield Client(f"http://127.0.0.1:{server.server_port}", "secret"), requests
        finally:
            server.shutdown()


def test_a_file_s_name_and_a_competition_s_stay_text():
    with answering(201, VERSION) as (client, requests):
        assert client.upload("a/b?c", 'x"\r\nX-Evil: 1.py', b"pass").id == 1
    [(path, headers, body)] = requests
    assert (path, headers["Authorization"]) == ("/api/v1/competitions/a%2Fb%3Fc/versions", "Bearer secret")
    assert b"\r\nX-Evil" not in body and b"\r\n\r\npass\r\n" in body


@pytest.mark.parametrize(
    ("answer", "kind", "said"),
    [
        ((307, b"", [("Location", "/elsewhere")]), InputError, "has moved to /elsewhere"),
        ((400, b'{"detail": "No.\\u001b[2J"}'), InputError, "No.\\x1b[2J"),
        ((502, b"<h1>", [("Content-Type", "text/html")]), UnreachableError, "is not answering"),
        ((200, b" " * LONGEST_ANSWER + VERSION), InputError, "does not answer as a Diam Arena site"),
        ((200, gzip.compress(VERSION), [("Content-Encoding", "gzip")]), InputError, "does not answer as"),
        ((200, VERSION.replace(b"1", b'"../x"')), InputError, "does not answer as"),
        ((None,), InputError, "hung up during the upload"),
    ],
    ids=["redirect", "escape", "proxy", "too long", "compressed", "shape", "hang-up"],
)
def test_a_bad_answer_is_told_and_the_token_is_sent_once(answer, kind, said):
    with answering(*answer) as (client, requests), pytest.raises(kind) as error:
        client.upload("main", "bot.py", b"pass")
    assert said in str(error.value) and len(requests) == 1


def test_an_unknown_competition_is_answered_with_a_known_one(monkeypatch):
    monkeypatch.setattr(
        Client, "competitions", lambda _: [Competition(slug="main"), Competition(slug="spring")]
    )
    with answering(404) as (client, _), pytest.raises(InputError, match='no competition "Main"') as error:
        client.upload("Main", "bot.py", b"pass")
    assert error.value.cure == 'Did you mean "main"?'


@pytest.mark.parametrize("url", ["https://ann@site.example", "https://:word@site.example", "site.example"])
def test_an_address_must_name_a_site_and_nothing_else(url):
    with pytest.raises(InputError, match="expected the site's address"):
        read_address(url)


@pytest.mark.parametrize(
    ("path", "parts"),
    [
        ("/account", ()),
        ("/c/cup/rules", ("cup",)),
        ("/c/cup/games?entrant=ann", ("cup",)),
        ("/c/cup/games/3fa9/file", ("cup", "", "3fa9")),
        ("/c/cup/rounds/2/games/3fa9#ply=7", ("cup", "/rounds/2", "3fa9")),
        ("/api/v1/competitions/cup/matches/12/games/3fa9", ("cup", "/matches/12", "3fa9")),
        ("/c/cup%2F..", ()),
    ],
)
def test_an_address_is_read_as_a_browser_shows_it(path, parts):
    assert read_address(f"https://Site.example{path}") == Address("https://site.example", *parts)
