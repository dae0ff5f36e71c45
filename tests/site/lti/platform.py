"""A course platform on loopback. `lti1p3platform` makes and reads the messages that a browser carries."""

import json
import threading
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request

from diam_arena.site.config import Platform
from tests.site.lti.signing import key_set, private_key

IN_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
STUDENT, TEACHER = [f"{IN_COURSE}#Learner"], [f"{IN_COURSE}#Instructor"]
ASSISTANT = [*TEACHER, f"{IN_COURSE}/Instructor#TeachingAssistant"]
PEOPLE = {"tess": ("Tess Teacher", TEACHER), "sam": ("Sam Student", STUDENT)}


def _form(address, fields):
    inputs = "".join(f'<input name="{name}" value="{escape(value)}">' for name, value in fields.items())
    return (
        f'<form method="post" action="{address}">{inputs}</form><script>document.forms[0].submit()</script>'
    )


class _Conf(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self, **_):
        return self._registration


class _Query(Request):
    def build_metadata(self, request):
        return {"get_data": request}


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return _form(launch_data.pop("launch_url"), launch_data)


class Campus(ThreadingHTTPServer):
    """Shows the tool at /course?who=sam&do=open, in a frame unless `top` is given. `do=pick` deep links."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        # A browser takes this for another site than 127.0.0.1.
        self.url = f"http://localhost:{self.server_port}"
        self.keys, self.fetches, self.items, self.conf = key_set(), 0, [], None
        addresses = (f"{self.url}/{name}" for name in ("auth", "token", "keys"))
        self.registered = Platform("Campus", self.url, "tool-1", ("d-1", "d-2"), *addresses)

    def install(self, site):
        key = private_key()
        registration = (
            Registration()
            .set_iss(self.url)
            .set_client_id("tool-1")
            .set_deployment_id("d-1")
            .set_oidc_login_url(f"{site}/lti/login")
            .set_launch_url(f"{site}/lti/launch")
            .set_deeplink_launch_url(f"{site}/lti/launch")
            .set_tool_key_set_url(f"{site}/lti/jwks")
            .set_platform_private_key(
                key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
            )
            .set_platform_public_key(
                key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
            )
        )
        self.conf = _Conf(registration=registration)
        self.keys = self.conf.get_jwks()

    def answer(self, path, given):
        if path == "/keys":
            self.fetches += 1
            return json.dumps(self.keys)
        if path == "/course":
            login = _Login(None, self.conf)
            login.set_lti_message_hint(given["do"])
            address = login.initiate_login(given["who"])
            if "top" in given:
                return _form(address.partition("?")[0], dict(parse_qsl(urlsplit(address).query)))
            return f'<iframe src="{escape(address)}" width="360" height="400"></iframe>'
        if path == "/auth":
            return self._launch(given)
        if path == "/return":
            self.items += self.conf.validate_deeplinking_resp(given)
            return f"Linked {escape(self.items[-1]['title'])}"
        return ""

    def _launch(self, given):
        launch, (name, roles) = _Launch(_Query(given), self.conf), PEOPLE[given["login_hint"]]
        launch.set_user_data(given["login_hint"], roles, name)
        launch.set_launch_context_claim("c-1", context_title="Games 101")
        launch.set_resource_link_claim("r-1")
        if given["lti_message_hint"] == "pick":
            launch.set_dl(f"{self.url}/return")
        else:
            launch.set_custom_parameters_claim(self.items[-1]["custom"])
            launch.set_ags(f"{self.url}/items", f"{self.url}/items/1")
        return launch.lti_launch()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = self.server.answer(address.path, dict(parse_qsl(address.query or sent.decode())))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        thread.join()
        server.server_close()
