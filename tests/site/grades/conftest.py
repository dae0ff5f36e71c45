from types import SimpleNamespace

import pytest

from diam_arena.course import hosted, outputs
from tests.course.fake_grading import LOSES, WINS
from tests.site.grades.klass import Klass


class SameProcess:
    """A Helper that starts no process."""

    def __init__(self, core):
        pass

    def call(self, function, *arguments, on_note=None):
        return function(*arguments)

    def close(self):
        pass


@pytest.fixture
def quick_grader(site, monkeypatch):
    monkeypatch.setattr(hosted, "Helper", SameProcess)
    monkeypatch.setattr(hosted, "say", lambda _: None)
    monkeypatch.setattr(hosted, "analyse_losses", lambda *_: None)


@pytest.fixture
def klass(quick_grader, monkeypatch):
    """ann's bot wins, bob's loses, and cy has sent nothing. Their code is not compared, which is slow."""
    monkeypatch.setattr(outputs, "Comparison", lambda *_: SimpleNamespace(pairs=[]))
    made = Klass()
    made.student("ann", WINS)
    made.student("bob", LOSES)
    made.student("cy")
    return made


@pytest.fixture
def released(klass):
    klass.grade()
    klass.release()
    return klass
