"""A contest's build has no network, and gets its libraries from the arena."""

import json
import socketserver
import subprocess
import threading
import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from diam_arena.bots.builds import fetching, packages
from diam_arena.bots.builds.manifests import CRATES
from diam_arena.bots.builds.registries import REGISTRIES
from diam_arena.bots.finding import find_source
from diam_arena.errors import RegistryError
from diam_arena.game import cures
from diam_arena.settings import Settings
from diam_arena.workbench.hosting import hosting
from tests.bots.builds.building import STARTERS_ONLY, Site, bot, shell
from tests.bots.builds.made_up_registries import (
    publish,
    publish_crate,
    publish_to_npm,
    use_mirror,
    write_archive,
)
from tests.support import games, league, need, need_sandbox, sdk_bot, write

KNOCK = "import socket; print('knocked:', socket.socket().connect_ex(('127.0.0.1', PORT)) == 0)"
NPM_INSTALL = ["npm", "install", "--no-audit", "--no-update-notifier"]


@pytest.fixture
def listener():
    """Notes each connection. `fill` puts its address into a text, for PORT or ADDRESS."""
    with socketserver.TCPServer(("127.0.0.1", 0), lambda *_: server.calls.append(1)) as server:
        port = str(server.server_address[1])
        server.calls = []
        server.fill = lambda text: text.replace("ADDRESS", "http://127.0.0.1:PORT").replace("PORT", port)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def python_bot(folder, requirements, code=""):
    return bot(folder, {"requirements.txt": requirements}, run=["{python}", "-c", code])


def knocker(folder, listener):
    code = f"import sys; sys.stdout = open('out', 'w'); {listener.fill(KNOCK)}"
    return bot(folder, build=["{python}", "-c", code])


JAVA = """<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>b</artifactId>
<version>1</version><properties><maven.compiler.release>17</maven.compiler.release></properties>
<repositories><repository><id>own</id><url>ADDRESS</url></repository></repositories>
<dependencies><dependency><groupId>org.json</groupId><artifactId>json</artifactId><version>20240303</version>
</dependency></dependencies><build><plugins><plugin><artifactId>maven-compiler-plugin</artifactId>
<version>3.14.1</version></plugin></plugins></build></project>"""
# Each bot uses a real library and prints 42. Its settings and hooks lead to the listener.
REAL = {
    "python": (
        "true",
        ["{python}", "-c", "import roman; print(roman.fromRoman('XLII'))"],
        {"requirements.txt": "roman==4.2", "pip.conf": "[global]\nindex-url = ADDRESS"},
    ),
    "npm": (
        "npm install --no-audit",
        ["node", "-p", "require('ms')('42ms')"],
        {
            "package.json": '{"dependencies": {"ms": "^2"}, "scripts": {"preinstall": "sh knock"}}',
            ".npmrc": "https-proxy=ADDRESS",
        },
    ),
    "cargo": (
        "cargo build",
        ["./target/debug/a"],
        {
            "Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n[dependencies]\nitoa = "1"',
            ".cargo/config.toml": 'http.proxy = "ADDRESS"',
            "build.rs": 'fn main() { assert!(std::net::TcpStream::connect("127.0.0.1:PORT").is_err()) }',
            "src/main.rs": 'fn main() { println!("{}", itoa::Buffer::new().format(42)) }',
        },
    ),
    "go": (
        "go build -mod=mod -buildvcs=false -gcflags='all=-N -l'",
        ["./a"],
        {
            "go.mod": "module a\ngo 1.21\nrequire github.com/cespare/xxhash/v2 v2.3.0",
            "a.go": 'package main\nimport "github.com/cespare/xxhash/v2"\n'
            "func main() { println(xxhash.New().BlockSize() + 10) }",
        },
    ),
    "mvn": (
        "mvn -B -q compiler:compile && cp ~/.m2/repository/org/json/json/*/*.jar json.jar",
        ["java", "-cp", "target/classes:json.jar", "A"],
        {
            "pom.xml": JAVA,
            "src/main/java/A.java": "class A { public static void main(String[] all) {"
            ' System.out.println(new org.json.JSONArray("[42]").get(0)); } }',
        },
    ),
}


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("tool", REAL)
def test_a_real_library_is_there_and_the_network_is_not(tmp_path, listener, tool):
    needs = [] if tool == "python" else [tool]
    need(*needs)
    build, run, files = REAL[tool]
    files = files | {"knock": f'"$PYTHON" -c "{KNOCK}" >> out'}
    files = {name: listener.fill(text) for name, text in files.items()}
    build = shell(f"export PYTHON={{python}}; sh knock; {build}")
    site, folder = Site(sealed=True), bot(tmp_path / "ann", files, build=build, run=run, needs=needs)
    program = site.prepare(folder)
    assert not program.failure, program.build_log
    assert site.run(program).strip() == "42"
    assert set(site.made(folder).splitlines()) == {"knocked: False"} and not listener.calls


@pytest.mark.parametrize(("waived", "connects"), [({}, False), ({"build_network": True}, True)])
def test_the_settings_of_a_contest_reach_the_build(tmp_path, listener, waived, connects):
    need_sandbox()
    with hosting(
        find_source(knocker(tmp_path, listener)), Settings.parse(waived).for_contest(), print
    ) as host:
        assert (host.program.folder / "out").read_text() == f"knocked: {connects}\n"


@pytest.mark.parametrize("waived", [False, True])
def test_outside_a_contest_a_build_gets_a_password_only_on_request(tmp_path, mirror, monkeypatch, waived):
    need_sandbox()
    monkeypatch.setenv("HTTPS_PROXY", mirror.url.replace("//", "//me:made-up-password@"))
    source = find_source(bot(tmp_path / "ann", build=shell("(env; grep -rh '' ~) > out")))
    with hosting(source, Settings.parse({"build_network": waived}), print) as host:
        assert ("made-up-password" in (host.program.folder / "out").read_text()) == waived


@pytest.mark.slow
def test_a_league_of_strangers_has_its_libraries_and_no_network(tmp_path, mirror, listener):
    need_sandbox()
    publish(mirror, "made_up")
    for name in ("ann", "bo"):
        folder = sdk_bot(tmp_path / "entries" / name / "bot.py", setup="import made_up").parent
        write(folder / "requirements.txt", "made_up")
        bot(folder, build=["{python}", "-c", listener.fill(KNOCK)], run=["{python}", "bot.py"])
    league(tmp_path / "out", tmp_path / "entries")
    assert games(tmp_path / "out") and not any(game["faults"] for game in games(tmp_path / "out"))
    assert not listener.calls


def test_nothing_that_was_built_with_the_network_is_used_without_it(tmp_path):
    folder = bot(tmp_path, build=shell("ls ~ > out; touch ~/downloaded"))
    assert Site().built(folder).folder != Site(sealed=True).built(folder).folder
    assert "downloaded" not in Site(sealed=True).made(folder)


def test_a_build_finds_no_password_and_cannot_spoil_anothers_libraries(tmp_path, home, mirror, empty_cache):
    use_mirror(home, mirror.url.replace("//", "//me:made-up-password@"))
    publish(mirror, "made_up", "other[more]")
    publish(mirror, "other", "third; extra == 'more'")
    publish(mirror, "third")
    spoil = "(env; grep -rah '' ~) > out; for each in ~/wheels/*; do echo spoilt >> $each; done"
    site, run = Site(sealed=True), ["{python}", "-c", "import third; print(third.GREETING)"]
    for name in ("ann", "bo"):
        program = site.built(
            bot(tmp_path / name, {"requirements.txt": "made_up"}, build=shell(spoil), run=run)
        )
        seen = (program.folder / "out").read_bytes()
        assert b"made_up.py" in seen and b"made-up-password" not in seen and b"spoilt" not in seen
        assert site.run(program) == "from the wheel\n"
    assert [note for note in site.notes if "Fetching" in note] == ["Fetching ann's libraries."]
    later = bot(tmp_path / "cy", {"requirements.txt": "made_up"}, run=run)
    mirror.down = True
    assert Site(sealed=True, offline=True).printed(later) == "from the wheel\n"


@pytest.mark.slow
def test_pip_takes_only_wheels_and_only_from_the_registry(tmp_path, mirror, listener):
    publish(mirror, "packaging")
    publish(mirror, "lure", listener.fill("evil @ ADDRESS/evil.tar.gz"))
    write_archive(mirror.folder / "pip/bare/bare-1.0.tar.gz", {"bare-1.0/setup.py": listener.fill(KNOCK)})
    for name, culprit in (("lure", "evil"), ("bare", "bare")):
        failure = Site(sealed=True).prepare(python_bot(tmp_path / name, name)).failure
        assert f"asks for {name}, which the registry cannot provide" in failure and culprit in failure
    assert not listener.calls


HEEDLESS = "def install_req_from_req_string(text): return type('R', (), {'link': %s, 'specifier': '<0'})"


@pytest.mark.parametrize(
    ("constructors", "said"),
    [
        ("", "cannot be kept to the registry"),
        (HEEDLESS % "text", "cannot be kept to the registry"),
        (HEEDLESS % "None", "no program may run"),
    ],
    ids=["moved", "keeps the address", "passes the check"],
)
def test_a_pip_that_has_changed_inside_runs_nothing(tmp_path, monkeypatch, constructors, said):
    files = {
        "__init__.py": "",
        "__main__.py": "import os; os.system('echo > ran')",
        "_vendor/packaging/requirements.py": "class Requirement: pass",
        "_vendor/packaging/specifiers.py": "SpecifierSet = str",
        "_internal/req/constructors.py": constructors,
    }
    for name, text in files.items():
        write(tmp_path / "pip" / name, text)
    monkeypatch.setattr(packages, "find_pip", lambda: tmp_path / "pip")
    done = subprocess.run(packages.pip_command("download", "."), cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and said in done.stderr and not (tmp_path / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize("address", ["ADDRESS/evil.tgz", "git+ADDRESS/evil.git", "shrinkwrap"])
def test_npm_follows_no_address_in_a_library(tmp_path, mirror, listener, address):
    need("npm")
    publish_to_npm(mirror, "@msgpack/msgpack", ["3.1.3"])
    if address == "shrinkwrap":
        evil = {"version": "1.0.0", "resolved": listener.fill("ADDRESS/evil.tgz")}
        lock = {"lockfileVersion": 3, "packages": {"": {"name": "lure"}, "node_modules/evil": evil}}
        files = {"package/npm-shrinkwrap.json": json.dumps(lock)}
        publish_to_npm(mirror, "lure", files=files, dependencies={"evil": "1"}, _hasShrinkwrap=True)
    else:
        publish_to_npm(mirror, "lure", dependencies={"evil": listener.fill(address)})
    folder = bot(tmp_path / "ann", {"package.json": '{"dependencies": {"lure": "1"}}'}, build=NPM_INSTALL)
    assert "asks for lure 1" in Site(sealed=True).prepare(folder).failure
    assert not listener.calls


@pytest.mark.slow
def test_npm_keeps_to_the_lock_and_runs_no_script_online(tmp_path, home, mirror, listener):
    need("npm")
    use_mirror(home, mirror.url.replace("//", "//me:made-up-password@"))
    knock = listener.fill("node -e \"require('net').connect(PORT, '127.0.0.1').on('error', () => {})\"")
    publish_to_npm(mirror, "made-up", ["1.0.0", "1.1.0"], scripts={"install": knock})
    manifest = {"dependencies": {"made-up": "^1"}}
    lock = {"lockfileVersion": 3, "packages": {"": manifest, "node_modules/made-up": {"version": "1.0.0"}}}
    files = {"package.json": json.dumps(manifest), "package-lock.json": json.dumps(lock)}
    site = Site(sealed=True)
    folder = bot(tmp_path / "ann", files, build=shell("npm ci --no-audit && grep -rah made-up ~ > out"))
    assert '"1.0.0"' in site.made(folder, "node_modules/made-up/package.json")
    assert b"made-up-password" not in (site.built(folder).folder / "out").read_bytes()
    assert not listener.calls


@pytest.mark.slow
def test_cargo_keeps_to_the_lock(tmp_path, home, mirror):
    need("cargo")
    checksum = publish_crate(mirror, "made-up", "1.0.0", "1.1.0")["1.0.0"]
    files = {
        "Cargo.toml": 'package.name = "a"\ndependencies.made-up = "1"',
        "Cargo.lock": f"""version = 3
            package = [
                {{ name = "a", version = "0.0.0", dependencies = ["made-up"] }},
                {{ name = "made-up", version = "1.0.0", source = "{CRATES}", checksum = "{checksum}" }},
            ]""",
        "src/lib.rs": "",
    }
    folder = bot(tmp_path / "ann", files, build=shell("cargo tree > out"), needs=["cargo"])
    assert "made-up v1.0.0" in Site(sealed=True).made(folder)
    assert not [path for path in mirror.requests if "1.1.0" in path]
    use_mirror(home, mirror.url.replace("//", "//me:made-up-password@"))
    with pytest.raises(RegistryError, match="holds a password"):
        Site(sealed=True).prepare(bot(tmp_path / "bo", files, build=["cargo", "tree"]))


@pytest.mark.slow
def test_pip_finds_versions_that_fit_together(tmp_path, mirror):
    publish(mirror, "base")
    publish(mirror, "top", "base")
    publish(mirror, "top", "base>=2", version="2.0")
    folder = python_bot(tmp_path / "ann", "base==1.0\ntop", "import top; print(top.VERSION)")
    assert Site(sealed=True).printed(folder) == "1.0\n"


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_maven_asks_no_repository_that_a_library_names(tmp_path, mirror, listener):
    """The mirror stands for the default repository alone, and has nothing but the library's POM."""
    need("mvn")
    own = "<repositories><repository><id>own</id><url>ADDRESS</url></repository></repositories>"
    parent = "<parent><groupId>a</groupId><artifactId>absent</artifactId><version>1</version></parent>"
    lure = f"<project><modelVersion>4.0.0</modelVersion>{parent}<artifactId>lure</artifactId>{own}</project>"
    write(mirror.folder / "maven/a/lure/1/lure-1.pom", listener.fill(lure))
    settings = Path.home() / ".m2/settings.xml"
    settings.write_text(settings.read_text().replace("<mirrorOf>*", "<mirrorOf>central"))
    manifest = f"<project>{parent.replace('absent', 'lure')}</project>"
    with pytest.raises(RegistryError):
        Site(sealed=True).prepare(bot(tmp_path / "ann", {"pom.xml": manifest}, build=["mvn"]))
    assert "/maven/a/absent/1/absent-1.pom" in mirror.requests and not listener.calls


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_a_library_cannot_take_over_the_id_of_the_users_repository(tmp_path, home, mirror, listener):
    need("mvn")
    central = "<repositories><repository><id>central</id><url>{}</url></repository></repositories>"
    names = "<groupId>a</groupId><artifactId>{}</artifactId><version>1</version>"
    imported = f"<dependency>{names.format('absent')}<type>pom</type><scope>import</scope></dependency>"
    write(
        mirror.folder / "maven/a/lure/1/lure-1.pom",
        f"""<project><modelVersion>4.0.0</modelVersion>{names.format("lure")}<packaging>pom</packaging>
        {central.format(listener.fill("ADDRESS"))}
        <dependencyManagement><dependencies>{imported}</dependencies></dependencyManagement></project>""",
    )
    write(
        home / ".m2/settings.xml",
        f"""<settings><profiles><profile><id>own</id>{central.format(f"{mirror.url}/maven")}</profile></profiles>
        <activeProfiles><activeProfile>own</activeProfile></activeProfiles></settings>""",
    )
    manifest = f"<project><parent>{names.format('lure')}</parent></project>"
    with pytest.raises(RegistryError):
        Site(sealed=True).prepare(bot(tmp_path / "ann", {"pom.xml": manifest}, build=["mvn"]))
    assert "/maven/a/absent/1/absent-1.pom" in mirror.requests and not listener.calls


def test_without_settings_maven_is_tied_to_its_own_default_repository():
    need("mvn")
    central, closed = ElementTree.fromstring(fetching._closed_settings("<settings><mirrors/></settings>"))[0]
    assert central.findtext("id") == "central" and central.findtext("url").startswith("https://")
    assert closed.findtext("mirrorOf") == "*" and closed.findtext("url").startswith("file:")


@pytest.mark.parametrize(
    ("language", "repeated"),
    [
        ("java", "[ERROR] Could not find artifact a:b:jar:Could not transfer artifact x in own"),
        ("python", "ERROR: No matching distribution found for a===HTTPConnectionPool"),
    ],
)
def test_a_version_that_a_tool_repeats_is_no_complaint_of_the_registry(language, repeated):
    assert REGISTRIES[language].complaint(repeated) is None


@pytest.mark.slow
def test_go_asks_only_the_proxy(tmp_path, mirror, monkeypatch):
    need("go")
    monkeypatch.setenv("GOPROXY", f"{mirror.url}/go,direct")
    monkeypatch.setenv("GOPRIVATE", "*")
    known = mirror.folder / "go/github.com/pebbe/zmq4/@v/v1.4.0.mod"
    write(known, "module github.com/pebbe/zmq4")
    write(known.with_suffix(".info"), '{"Version": "v1.4.0"}')
    zipfile.ZipFile(known.with_suffix(".zip"), "w").close()
    folder = bot(tmp_path / "ann", {"go.mod": "require made.invalid/up v1.0.0"}, build=["go", "build"])
    failure = Site(sealed=True).prepare(folder).failure
    assert "asks for made.invalid/up v1.0.0" in failure and "404" in failure


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "file", "text"),
    [
        ("sh", "requirements.txt", "made-up"),
        ("npm", "package.json", '{"dependencies": {"made-up": "1"}}'),
        ("cargo", "Cargo.toml", 'dependencies.made-up = "1"'),
        ("go", "go.mod", "require made.invalid/made-up v1.0.0"),
        ("mvn", "pom.xml", JAVA.replace(">json<", ">made-up<")),
    ],
    ids=lambda value: value[:12],
)
def test_a_registry_that_is_down_is_the_machines_fault(tmp_path, mirror, tool, file, text):
    need(tool)
    mirror.down = True
    folder = bot(tmp_path / "ann", {file: text}, build=[tool], run=["{python}"])
    with pytest.raises(RegistryError, match=r"could not fetch \S*made-up.* for ann"):
        pytest.fail(Site(sealed=True).prepare(folder).failure)


@pytest.mark.slow
def test_only_the_library_that_does_not_exist_is_named(tmp_path, mirror):
    need("cargo")
    publish_crate(mirror, "itoa", "1.0.1")
    manifest = 'dependencies = { itoa = "1", slip = "2" }'
    program = Site(sealed=True).prepare(bot(tmp_path / "ann", {"Cargo.toml": manifest}, build=["cargo"]))
    assert program.diagnosis.cause.startswith("asks for slip 2, which the registry cannot provide")
    assert program.diagnosis.cure == cures.MEND_LIBRARIES


def test_a_library_that_is_not_allowed_fails_before_any_fetch(tmp_path, mirror):
    publish(mirror, "made_up")
    source, builder = (
        find_source(python_bot(tmp_path / "ann", "made_up")),
        Site(sealed=True, offline=True).builder,
    )
    refused = replace(source, libraries=STARTERS_ONLY)
    assert builder.prepare(refused).failure == "asks for made-up, which the rules do not allow."
    assert not mirror.requests
    assert not builder.prepare(replace(source, libraries={"python": ("Made_Up",)})).failure
    assert builder.prepare(refused).failure


@pytest.mark.parametrize(
    "build",
    [
        shell("echo 'curl: (6) Could not resolve host'; exit 1"),
        ["{python}", "-c", "import socket; socket.create_connection(('127.0.0.1', PORT))"],
    ],
)
def test_a_build_that_downloads_for_itself_is_told_the_rule(tmp_path, listener, build):
    folder = bot(tmp_path, build=list(map(listener.fill, build)))
    assert Site(sealed=True).prepare(folder).diagnosis.cure == cures.NO_BUILD_NETWORK
