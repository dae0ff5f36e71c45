"""What an error calls the arena's own copy of a bot."""

import pytest

from diam_arena.bots import contents, finding
from diam_arena.bots.finding import find_source, shown_within
from diam_arena.errors import InputError, MachineError


@pytest.mark.parametrize(
    ("name", "text", "start"),
    [
        ("notes.txt", "", "The upload holds neither"),
        ("Bot.TOML", "", "The upload holds Bot.TOML"),
        ("bot.toml", "run = [", "bot.toml is not valid TOML"),
        ("bot.toml", 'rnu = ["a"]', 'bot.toml: unknown key "rnu"'),
        ("bot.toml", "#" * (2 << 20), "bot.toml is larger"),
        ("bot.py", "#" * 100, "The upload is past the limit"),
    ],
    ids=range(6),
)
def test_an_error_names_no_folder_of_the_copy(tmp_path, monkeypatch, name, text, start):
    monkeypatch.setattr(contents, "MOST_BYTES", 10)
    (tmp_path / name).write_text(text)
    if name == "Bot.TOML" and (tmp_path / "bot.toml").exists():
        start = "bot.toml has no run"
    with pytest.raises(InputError) as caught:
        find_source(tmp_path, shown_within(tmp_path, "The upload"))
    assert str(caught.value).startswith(start) and str(tmp_path) not in str(caught.value)


def test_a_copy_that_cannot_be_read_is_the_machines_fault(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(5, "Input/output error", "bot.py")

    monkeypatch.setattr(finding, "digest_of", fail)
    (tmp_path / "bot.py").touch()
    with pytest.raises(MachineError, match="Input/output error"):
        find_source(tmp_path, shown_within(tmp_path, "The upload"))
    with pytest.raises(InputError, match="Input/output error"):
        find_source(tmp_path)
