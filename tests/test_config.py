import tomllib
from datetime import timedelta

import pytest

from diam_arena.bots.finding import find_source
from diam_arena.bots.manifest import parse_manifest
from diam_arena.config import parse_toml, read_table
from diam_arena.course.rubric.assignment import assignment_from, read_assignment
from diam_arena.errors import InputError
from diam_arena.site.config import SiteLimits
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


@pytest.mark.parametrize(
    ("written", "notes"),
    [
        ('"""\r\nRead\r\nthis.\r\n"""', "Read\nthis."),
        ('"""Read\nthis."""', "Read\nthis."),
        (r'"Read\r\nthis:\tall"', "Read\r\nthis:\tall"),
    ],
)
def test_notes_may_have_lines(tmp_path, written, notes):
    (tmp_path / "a.toml").write_bytes(f"notes = {written}".encode())
    assert read_assignment(tmp_path / "a.toml").notes == notes


@pytest.mark.parametrize(
    ("written", "ms"),
    [
        *(("500ms", 500), (".5 S", 500), ("0,5 seconds", 500), ("2 minutes", 120_000), ("2mins", 120_000)),
        *(("1h30min", 5_400_000), ("1h,30min", 5_400_000), ("1 hour and 30 minutes", 5_400_000)),
        ("1 day", 86_400_000),
    ],
)
def test_every_key_takes_the_same_durations(written, ms):
    rung = {"bot": "boss.py", "points": 1, "target": "50%", "patience": written}
    assignment = assignment_from({"move_time": written, "late": {"grace": written}, "rung": [rung]}, "a.toml")
    assert assignment.settings().move_time == assignment.rungs[0].patience_ms == ms
    assert assignment.late.grace == timedelta(milliseconds=ms)
    assert read_table(SiteLimits, {"visitor_idle_time": written}, "site.toml").visitor_idle_time == ms


@pytest.mark.parametrize("written", ["2m", "1h 30", "1,000 days", "999999999999 weeks", "soon", True])
def test_a_doubtful_duration_is_refused(written):
    with pytest.raises(InputError, match=r"a\.toml, \[late\]: grace = "):
        assignment_from({"late": {"grace": written}}, "a.toml")


def test_a_key_below_a_heading_is_sent_to_the_top():
    with pytest.raises(InputError) as error:
        assignment_from({"late": {"deadline": "2026-03-06"}}, "a.toml")
    assert error.value.cause == "a.toml, [late]: deadline belongs to the whole file."
    assert error.value.cure == "Move it above the first [late]."


def test_a_missing_key_is_told_with_what_it_takes():
    with pytest.raises(InputError, match=r'bot\.toml has no run\. .* like run = \["\{python\}", "bot.py"\]'):
        parse_manifest({}, "bot.toml")


def test_utf_16_without_its_mark_is_told_to_be_saved_again(tmp_path):
    (tmp_path / "a.toml").write_bytes('title = "A"'.encode("utf-16-le"))
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        read_assignment(tmp_path / "a.toml")
