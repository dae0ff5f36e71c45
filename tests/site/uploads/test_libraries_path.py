"""A real site fetches a library from a made-up registry."""

import json

import pytest

from tests.bots.builds.conftest import home, mirror  # noqa: F401
from tests.bots.builds.made_up_registries import publish_to_npm
from tests.site.live import RANDOM_BOT, LiveSite
from tests.site.uploads.test_checks import zipped
from tests.support import need


def using(version, needs=()):
    """A bot that starts only if its build has installed the library."""
    manifest = 'run = ["{python}", "bot.py"]\nbuild = ["npm", "install", "--no-audit"]\n'
    manifest += f"needs = {json.dumps(needs)}"
    code = f'open("node_modules/left/package.json").close()\n{RANDOM_BOT}'
    return zipped(
        {
            "bot.py": code,
            "bot.toml": manifest,
            "package.json": json.dumps({"dependencies": {"left": version}}),
        }
    )


@pytest.mark.slow
def test_an_allowed_library_is_fetched_and_all_else_is_rejected_by_name(tmp_path, mirror):  # noqa: F811
    need("npm")
    for name, version in ("left", "1.0.0"), ("@msgpack/msgpack", "3.1.3"):
        publish_to_npm(mirror, name, [version])
    with LiveSite(tmp_path / "site") as site:
        site.sql("UPDATE site_entrant SET is_withdrawn = 1")
        ann = site.token("ann")

        def verdict(data):
            return site.verdict(site.upload(ann, "bot.zip", data)["id"], ann)

        assert "asks for left, which the rules do not allow" in verdict(using("1.0.0"))["detail"]
        assert not mirror.requests
        site.sql("""UPDATE site_competition SET libraries = '{"javascript": ["left"]}'""")
        assert "needs rare-tool, which the server" in verdict(using("1.0.0", ["rare-tool"]))["detail"]
        assert "left 9.0.0, which the registry cannot provide" in verdict(using("9.0.0"))["detail"]
        assert verdict(using("1.0.0"))["status"] == "active"
        assert site.get("/health")[1] == {"status": "ok"}
