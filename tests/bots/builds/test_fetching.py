"""Builds fetch through the user's mirrors, see none of the user's tokens, and can do without the network."""

import socket

import pytest

from diam_arena.bots.builds import libraries, trials
from diam_arena.bots.builds.builder import MissingToolchainError
from diam_arena.bots.finding import find_source
from diam_arena.bots.starters import write_starter
from diam_arena.errors import RegistryError
from tests.bots.builds.building import Site, bot, shell
from tests.bots.builds.made_up_registries import TOKEN, publish, publish_to_npm, use_mirror
from tests.support import games, league, need, sdk_bot, write


def test_settings_come_through_and_tokens_do_not(tmp_path, home, mirror, monkeypatch):
    certificate = write(home / "my certs/ca.pem", "made-up certificate\n")
    write(home / "my certs/key.pem", TOKEN)
    with (home / ".npmrc").open("a") as file:
        file.write(f"cafile = {write(home / 'npm.pem', 'another certificate')}\n")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("SSL_CERT_DIR", str(home))
    monkeypatch.setenv("https_proxy", f"{mirror.url}/proxy")
    monkeypatch.setenv("MAVEN_OPTS", f"-Dhttps.proxyPort=7 -Dkey={TOKEN}")
    for name in ("NPM_TOKEN", "CARGO_REGISTRIES_OWN_TOKEN", "npm_config__auth", "TWINE_PASSWORD"):
        monkeypatch.setenv(name, TOKEN)
    seen = Site().made(bot(tmp_path / "ann", build=shell(f"(env; grep -rh '' ~ {home}) > out")))
    assert TOKEN not in seen
    for words in ("made-up certificate", "another certificate", "-Dhttps.proxyPort=7"):
        assert words in seen
    for tool in ("pip", "npm", "go", "cargo", "maven", "proxy"):
        assert f"{mirror.url}/{tool}" in seen


def test_settings_that_make_no_sense_are_passed_over(tmp_path, home):
    for name in (
        ".npmrc",
        ".config/pip/pip.conf",
        ".config/go/env",
        ".cargo/config.toml",
        ".m2/settings.xml",
    ):
        write(home / name, "").write_bytes(b"<[\xff\0=\nGOPROXY=a\0b\n")
    Site().built(bot(tmp_path / "ann", build=["true"]))


def test_a_proxys_password_is_warned_of_and_kept_out_of_logs(tmp_path, mirror, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", mirror.url.replace("//", "//me:made-up-password@"))
    site, folder = Site(), bot(tmp_path / "ann", build=shell("echo $HTTPS_PROXY; exit 1"))
    assert "http://****@127.0.0.1" in site.prepare(folder).build_log
    assert "Builds can read the password" in site.notes[1]
    assert "made-up-password" not in Site(offline=True).made(bot(folder, build=shell("env > out")))


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_a_python_bot_brings_requirements_and_modules(tmp_path, mirror, sandbox):
    site = Site(sandbox == "on")
    publish(mirror, "made_up")
    folder = sdk_bot(
        tmp_path / "ann/bot.py", "turn.info = own.TEXT", "from parts import own; print(own.TEXT)"
    ).parent
    write(folder / "parts/own.py", "from made_up import GREETING as TEXT")
    # As `pip freeze >` writes it in PowerShell.
    (folder / "requirements.txt").write_text("diam-arena==1.0\r\nmade_up==1.0\r\n", "utf-16")
    assert "from the wheel\n" in site.printed(folder)
    write(folder / "parts/own.py", "from made_up import GREETING as TEXT\nTEXT += '!'")
    league(tmp_path / "out", folder, "random", "--sandbox", sandbox, "--offline")
    for game in games(tmp_path / "out"):
        assert not game["faults"]
        assert "from the wheel!" in game["infos"]
    assert mirror.requests == ["/pip/made-up/", "/pip/made-up/made_up-1.0-py3-none-any.whl"]


def test_requirements_that_ask_for_nothing_need_no_build(tmp_path):
    write(tmp_path / "bot.py", "")
    write(tmp_path / "requirements.txt", "# none\n\n-e git+file:///a#egg=diam_arena\ndiam_protocol\n")
    assert not find_source(tmp_path).recipe.is_built


def test_an_unknown_package_is_the_bots_fault_unless_offline(tmp_path, mirror):
    folder = write(tmp_path / "ann/bot.py", "").parent
    write(folder / "requirements.txt", "made-up-slip")
    assert "made-up-slip" in Site().prepare(folder).diagnosis.headline
    with pytest.raises(MissingToolchainError, match="Build it once without --offline"):
        Site(offline=True).prepare(folder)


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["errors", "refuses"])
@pytest.mark.parametrize(
    ("language", "command", "tool"),
    [
        ("python", "sh", "pip"),
        ("javascript", "npm", "npm"),
        ("go", "go", "go"),
        ("rust", "cargo", "cargo"),
        ("java", "mvn", "maven"),
    ],
)
def test_each_tool_asks_the_mirror_and_its_silence_is_no_result(
    tmp_path, home, mirror, empty_cache, monkeypatch, language, command, tool, trouble
):
    """With errors, the starter's own build is the experiment. When refused, the registry's trial is."""
    need(command)
    write_starter(tmp_path / "ann", language)
    write(tmp_path / "ann/requirements.txt", f"made-up # {tmp_path}")
    mirror.down = True
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if trouble == "refuses":
            use_mirror(home, f"http://127.0.0.1:{deaf.getsockname()[1]}")
            monkeypatch.setattr(libraries, "STARTERS", {})
        with pytest.raises(RegistryError, match=r"ann could not fetch what it needs, and .* either"):
            pytest.fail(Site().prepare(tmp_path / "ann").build_log)
    assert {path.split("/")[1] for path in mirror.requests} == ({tool} if trouble == "errors" else set())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "files", "build"),
    [
        ("npm", {"package.json": '{"dependencies": {"made-up": "1"}}'}, ["npm", "install"]),
        (
            "cargo",
            {"Cargo.toml": 'package.name = "a"\ndependencies.made-up = "1"', "src/main.rs": ""},
            ["cargo", "build"],
        ),
        (
            "go",
            {"go.mod": "module a\ngo 1.20", "a.go": 'package main\nimport _ "made.invalid/up"'},
            ["go", "build", "-mod=mod"],
        ),
        ("mvn", {}, ["mvn", "--batch-mode", "--offline", "made:up:1:run"]),
    ],
)
def test_offline_a_library_beyond_the_starters_is_no_result(tmp_path, mirror, command, files, build):
    need(command)
    with pytest.raises(MissingToolchainError, match="Build it once without --offline"):
        pytest.fail(Site(offline=True).prepare(bot(tmp_path / "ann", files, build=build)).build_log)
    assert not mirror.requests


REGISTRY_ERRORS = """
Could not fetch URL http://127.0.0.1/pip/
npm error code ECONNREFUSED
go: a: Get "http://127.0.0.1/go": refused
  download of config.json failed
[ERROR] Could not transfer artifact a in offline mode
curl: (7) Failed to connect
ERROR: No matching distribution found for a
"""


@pytest.mark.parametrize("offline", [False, True])
def test_printing_registry_errors_stops_nothing_even_while_the_registries_are_down(tmp_path, mirror, offline):
    mirror.down = True
    folder = bot(tmp_path / "ann", {"said": REGISTRY_ERRORS}, build=shell("cat said; exit 1"))
    assert REGISTRY_ERRORS in Site(offline=offline).prepare(folder).build_log
    assert not mirror.requests


@pytest.mark.slow
def test_a_bot_that_uses_a_registry_which_answers_is_built_again_and_then_blamed(tmp_path, mirror):
    need("npm")
    publish_to_npm(mirror, "@msgpack/msgpack", ["3.1.3"])
    files = {"said": REGISTRY_ERRORS, "package.json": "{}"}
    site = Site()
    assert site.prepare(bot(tmp_path / "ann", files, build=shell("cat said; exit 1"))).failure
    assert site.builds == 2
    assert set(mirror.requests) == {
        "/npm/@msgpack%2fmsgpack",
        "/npm/-/@msgpack/msgpack-3.1.3.tgz",
    }
    site.built(bot(tmp_path / "bo", files, build=shell("cat said; test -e ~/seen || ! touch ~/seen")))


@pytest.mark.slow
@pytest.mark.parametrize("sandboxed", [True, False])
def test_a_script_that_calls_a_registry_which_is_down_is_no_result(tmp_path, home, mirror, sandboxed):
    need("npm")
    write(home / ".npmrc", f"registry={mirror.url}/npm\nfetch-retries=0\n")
    mirror.down = True
    with pytest.raises(RegistryError, match="E503"):
        Site(sandboxed).prepare(bot(tmp_path / "ann", build=shell("npm view made-up")))


@pytest.mark.slow
def test_a_registry_that_never_answers_is_no_result(tmp_path, home, monkeypatch):
    monkeypatch.setattr(trials, "_BOUNDS", trials._BOUNDS._replace(ms=2000))
    write(tmp_path / "ann/bot.py", "")
    write(tmp_path / "ann/requirements.txt", "made-up-and-slow")
    with socket.create_server(("127.0.0.1", 0)) as mute:
        use_mirror(home, f"http://127.0.0.1:{mute.getsockname()[1]}")
        with pytest.raises(RegistryError, match="no answer came"):
            Site(limit_ms=300).prepare(tmp_path / "ann")
