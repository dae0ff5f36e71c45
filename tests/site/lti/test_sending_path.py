"""A real server's runner sends what an earlier one left waiting."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest
from django.db import connection

from tests.site.live import LiveSite
from tests.site.lti.gradebook import Gradebook
from tests.site.lti.test_scores import School
from tests.support import wait_until

pytestmark = pytest.mark.slow


def test_the_runner_sends_released_grades(site, configure, tmp_path):
    with Gradebook() as platform:
        configure(lti=(platform.platform,))
        school = School(platform)
        school.release()
        platform.fail("/scores", 503, b"", {"Retry-After": "1"})
        assert school.send() == {}
        live = LiveSite(tmp_path / "site")
        live.folder.path.mkdir()
        with closing(sqlite3.connect(live.folder.database)) as copy:
            connection.connection.backup(copy)
        live.folder.lti_key.write_bytes(site.lti_key.read_bytes())
        keys = [f"{key} = {json.dumps(value)}" for key, value in asdict(platform.platform).items() if value]
        live.folder.settings.write_text("\n".join(["[[lti]]", *keys]))
        with live:
            wait_until(lambda: platform.shown() == {"ann": 80, "bob": 0})
