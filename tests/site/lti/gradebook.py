"""A platform's services on loopback, with the habits that Canvas's and Moodle's source show."""

import json
import secrets
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
from django.db import connections
from django.utils import timezone

from diam_arena.site.config import Platform
from diam_arena.site.lti import platforms
from diam_arena.site.lti.models import CourseLink
from tests.site.lti.signing import verified

ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
AGS = "https://purl.imsglobal.org/spec/lti-ags/scope/"
MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        address = urlsplit(self.path)
        self.server.asked.append(address.path)
        status, answer, *more = self.server.answer(
            address.path, dict(parse_qsl(address.query)), self.headers, body
        )
        data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(data)} | dict(*more)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


class Server(HTTPServer):
    """Serves `answer(path, query, headers, body)`, which returns a status, a body and perhaps headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.asked = f"http://127.0.0.1:{self.server_port}", []
        ends = (f"{self.url}/{end}" for end in ("auth", "token", "keys"))
        self.platform = Platform("School", self.url, "client", ("1",), *ends)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, query, headers, body):
        return 200, {}

    def link(self, course):
        return CourseLink.objects.create(
            course=course,
            issuer=self.url,
            client_id="client",
            deployment_id="1",
            context_id="7",
            memberships_url=f"{self.url}/members",
            line_items_url=f"{self.url}/items?type_id=3",
            scopes=[f"{AGS}score", f"{AGS}lineitem.readonly"],
        )


class Gradebook(Server):
    def __init__(self, kind="canvas"):
        super().__init__()
        self.kind, self.members, self.items, self.tokens = kind, [], {}, {}
        self.cells, self.stamps, self.scores = {}, {}, []
        self.due_at, self.page_size, self.trusted_keys = None, 2, None
        self.faults = []
        """Functions of a path. Each is called until it gives an answer, which replaces the true one."""
        self._site = connections["default"]
        self.was_locked = False

    def enrol(self, subject, *roles, **fields):
        prefix = f"{ROLE}#" if self.kind == "canvas" else ""
        # Moodle lists as a learner anyone who cannot manage activities, though their launch says Instructor.
        roles = ["Learner" if each == "non-editing" else each for each in roles]
        roles = [each if "/" in each else prefix + each for each in roles or ["Learner"]]
        self.members.append({"user_id": subject, "status": "Active", "roles": roles} | fields)

    def column(self, number=1, maximum=100, **fields):
        url = f"{self.url}/items/{number}" + ("?type_id=3" if self.kind == "moodle" else "")
        self.items[number] = {"id": url, "scoreMaximum": maximum} | fields
        return url

    def shown(self, number=1):
        return {who: it for (column, who), it in self.cells.items() if column == number and it is not None}

    def fail(self, end, *answer, after=0):
        """Give `answer` once, to a request whose path has that end, when `after` such have passed."""
        passing = [None] * after
        self.faults.append(lambda path: path.endswith(end) and (passing.pop() if passing else answer))

    def answer(self, path, query, headers, body):
        self.was_locked |= self._site.in_atomic_block
        if self.faults and (fault := self.faults[0](path)):
            del self.faults[0]
            return fault
        if path == "/token":
            return self._token(dict(parse_qsl(body)))
        scope = MEMBERS if path == "/members" else f"{AGS}score" if body else f"{AGS}lineitem.readonly"
        if self.tokens.get(headers["Authorization"]) != scope:
            return 401, {"errors": {"type": "unauthorized", "message": "Access token expired"}}
        if path == "/members":
            assert headers["Accept"] == "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
            page, links = self._page(path, query, self.members)
            return 200, {"context": {"id": "7"}, "members": page}, links
        if path == "/items":
            return 200, *self._page(path, query, list(self.items.values()))
        assert headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json"
        assert path.endswith("/scores")
        assert self.kind == "canvas" or query == {"type_id": "3"}
        return self.score(int(path.split("/")[2]), json.loads(body))

    def _token(self, form):
        try:
            verified(form["client_assertion"], self.trusted_keys or platforms.key_set(), f"{self.url}/token")
        except (KeyError, jwt.InvalidTokenError):
            return 400, {"error": "invalid_client"}
        token = secrets.token_hex()
        self.tokens[f"Bearer {token}"] = form["scope"]
        return 200, {"access_token": token, "expires_in": 3600}

    def _page(self, path, query, rows):
        # The capitals catch a reader that changes an address's case.
        start = int(query.get("From", 0))
        links = [f'<{self.url}{path}>; rel="first"']
        if rows[(end := start + self.page_size) :]:
            links.append(f'<{self.url}{path}?From={end}>; rel="next"')
        return rows[start:end], {"Link": ",".join(links)}

    def score(self, number, score):
        is_canvas, cell = self.kind == "canvas", (number, score["userId"])
        if number not in self.items:
            return 404, b""
        if not any(each["user_id"] == score["userId"] for each in self.members):
            said = {"errors": {"message": "User not found in course or is not a student"}}
            return (422, said) if is_canvas else (400, b"")
        stamp, last = datetime.fromisoformat(score["timestamp"]), self.stamps.get(cell)
        if last and is_canvas and last > stamp:
            return 400, {"errors": {"message": "Provided timestamp before last updated timestamp"}}
        if last and not is_canvas and int(last.timestamp()) >= int(stamp.timestamp()):
            return 409, b""
        self.stamps[cell], self.cells[cell] = stamp, self._points(self.items[number]["scoreMaximum"], score)
        self.scores.append(score)
        return 200, b""

    def _points(self, maximum, score):
        if "scoreGiven" not in score or score["gradingProgress"] != "FullyGraded":
            return None
        points = score["scoreGiven"] * maximum / score["scoreMaximum"]
        if self.kind == "moodle":
            return min(points, maximum)
        is_new = score.get("https://canvas.instructure.com/lti/submission", {}).get("new_submission", True)
        at = score.get("submission", {}).get("submittedAt") or timezone.now().isoformat()
        return points / 2 if is_new and self.due_at and datetime.fromisoformat(at) > self.due_at else points
