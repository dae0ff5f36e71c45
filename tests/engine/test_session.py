import threading

from diam_arena.engine.session import Session
from diam_arena.settings import Settings
from tests.engine.playing import built_by


def test_a_builds_notes_come_on_the_callers_thread(tmp_path):
    heard = []
    settings = Settings(out=tmp_path / "out", sandbox="off", jobs=1)
    bot = built_by(tmp_path / "made", "pass")
    with Session(settings, [bot], lambda note: heard.append((note, threading.current_thread()))):
        assert [thread for note, thread in heard if "Building made" in note] == [threading.current_thread()]
