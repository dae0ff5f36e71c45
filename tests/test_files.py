import tomllib

import pytest

from diam_arena.bots.finding import find_source
from diam_arena.errors import InputError
from diam_arena.files import parse_toml
from tests.support import write

LONG_KEY = ".".join("a" * 30_000)


@pytest.mark.parametrize(
    "text",
    [
        f"{LONG_KEY}=1",
        f"[{LONG_KEY}]",
        f"x = {{{LONG_KEY} = 1}}",
        " . ".join(['"="', "'#'"] * 5000) + " = 1",
        f'x = """a""""\n{LONG_KEY} = 1 # """',
        f"x = '\\'\n{LONG_KEY} = 1",
        f'x = ["""\\"""", {{{LONG_KEY} = 1}}]',
        "".join(f"k{number}.a.a.a.a.a.a = 1\n" for number in range(20_000)),
        "x = [" + "1," * 100_000 + "]",
        "x = 0x" + "f" * 100_000,
    ],
    ids=range(10),
)
def test_a_costly_file_is_refused_before_it_is_parsed(tmp_path, monkeypatch, text):
    monkeypatch.setattr(tomllib, "loads", lambda _: pytest.fail("it was parsed"))
    write(tmp_path / "bot.toml", text)
    with pytest.raises(InputError, match=r"bot\.toml .* the limit of"):
        find_source(tmp_path)


def test_dots_in_texts_comments_and_numbers_are_no_keys():
    text = f"""
    # {LONG_KEY}
    a.b = ["{LONG_KEY}", '{LONG_KEY}', "\\"{LONG_KEY}", {"1.5, " * 100}]
    c = '''
    {LONG_KEY}'''
    """
    assert parse_toml(text, "it") == tomllib.loads(text)


def test_a_long_blank_line_of_requirements_is_read_at_once(tmp_path):
    """A pattern that went back over the blanks would take many minutes."""
    write(tmp_path / "bot.py", "")
    (tmp_path / "requirements.txt").write_text(" " * 1_000_000 + "numpy")
    assert find_source(tmp_path).recipe.requirements
