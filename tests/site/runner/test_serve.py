"""The commands, against one real server."""

import pytest

from tests.site.live import RANDOM_BOT, LiveSite
from tests.support import arena, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("live") / "site") as site:
        yield site
    assert "Traceback" not in site.log()


@pytest.fixture(scope="module")
def ann(live):
    return live.token("ann")


def test_a_submitted_bot_is_checked_and_rated_among_the_house_bots(live, ann, tmp_path):
    bot = write(tmp_path / "mine/bot.py", RANDOM_BOT).parent
    done = arena("submit", bot, "--to", f"{live.url}/c/main/", env={"DIAM_API_TOKEN": ann})
    assert "of ann passed its check, and plays now." in done.stdout
    row = live.rated("ann")
    assert row["elo_low"] < row["elo"] < row["elo_high"]
    assert set(live.standings()) == {"ann", "random", "greedy", "mirror", "lookahead"}
    assert live.link
