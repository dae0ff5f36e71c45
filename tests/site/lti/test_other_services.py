"""The roster and a grade, against the services of lti1p3platform, which others wrote."""

import json
from urllib.parse import parse_qsl

from cryptography.hazmat.primitives import serialization as pem
from lti1p3platform import service_connector
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus

from diam_arena.site.lti import memberships, platforms, scopes
from tests.site.lti.gradebook import ROLE, Gradebook
from tests.site.lti.signing import private_key
from tests.site.lti.test_scores import School


class Conf(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, url):
        key, form = private_key(), pem.Encoding.PEM
        private = key.private_bytes(form, pem.PrivateFormat.PKCS8, pem.NoEncryption())
        public = key.public_key().public_bytes(form, pem.PublicFormat.SubjectPublicKeyInfo)
        made = Registration().set_iss(url).set_client_id("client").set_tool_key_set(platforms.key_set())
        self._registration = made.set_platform_private_key(private.decode()).set_platform_public_key(
            public.decode()
        )

    def get_registration_by_params(self, **_):
        return self._registration


class Asked(Request):
    def build_metadata(self, request):
        return request


class Members(service_connector.NamesRoleProvisioningService):
    def get_context_by_id(self):
        return Context(id="7", label="AI", title="AI")

    def get_member_data_page(self, page=1, **_):
        return {"content": [{"user_id": f"s{page}", "roles": [f"{ROLE}#Learner"]}], "has_next": page < 3}


class Grades(service_connector.AssignmentsGradesService):
    find_lineitem = create_lineitem = update_lineitem = delete_lineitem = get_results = None

    def find_lineitems(self, **_):
        return {"content": list(self.book.items.values()), "has_next": False}

    def update_score(self, line_item_id, score):
        self.book.cells[line_item_id, score["userId"]] = score.get("scoreGiven")
        return UpdateScoreStatus.CREATED


class Theirs(Gradebook):
    def answer(self, path, query, headers, body):
        conf = Conf(url=self.url)
        if path == "/token":
            return 200, conf.get_access_token(dict(parse_qsl(body)))
        asked = {"get_data": {name: int(each) for name, each in query.items()}, "headers": headers}
        request = Asked(asked | {"method": "POST" if body else "GET", "json": body and json.loads(body)})
        if path == "/members":
            members = Members(request, conf, f"{self.url}/members")
            response = members.handle_resp(members.handle_get_members)
            return response.code, response.result
        grades = Grades(request, conf, f"{self.url}/items")
        grades.book = self
        if body:
            return grades.handle_resp(grades.handle_update_score, line_item_id=1).code, b""
        response = grades.handle_resp(grades.handle_get_lineitems)
        return response.code, response.result["content"]


def test_lti1p3platform_gives_its_members_and_takes_grades(site, configure):
    with Theirs() as platform:
        configure(lti=(platform.platform,))
        school = School(platform)
        school.link.memberships_url += "?limit=1"
        assert [each.subject for each in memberships.fetch(school.link)] == ["s1", "s2", "s3"]
        # A platform that lets a tool make columns gives this scope in place of the one for reading.
        school.link.scopes = [scopes.SEND_SCORES, scopes.MANAGE_COLUMNS]
        school.link.assignments.all().delete()
        platform.column(resourceId="hw")
        school.release()
        assert school.send() == {"ann": 80, "bob": 0}
        school.withdraw()
        assert school.send() == {}
