"""Only plain names and versions come out of a manifest, whatever a stranger put in it."""

import json
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diam_arena.bots.builds.libraries import wanted_by
from diam_arena.bots.builds.manifests import CRATES, FORMATS, Library, ManifestError, named_in
from diam_arena.bots.finding import find_source
from diam_arena.bots.starters import write_starter
from tests.bots.builds.building import STARTERS_ONLY, bot
from tests.support import write


def named(folder, language, text, files=None):
    return set(named_in(find_source(bot(folder, {FORMATS[language].file: text, **(files or {})})), language))


def npm(**dependencies):
    return json.dumps({"dependencies": dependencies})


def pom(group="a", artifact="b", version="1", more=""):
    fields = f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
    return f"<project>{more}<dependencies><dependency>{fields}</dependency></dependencies></project>"


def test_cargo(tmp_path):
    manifest = """
        workspace = { members = ["parts/*"], dependencies = { shared = { version = "3", features = ["x"] } } }
        features.fast = ["mine?/simd", "dep:mine"]
        dependencies.plain = "1"
        dependencies.mine = { package = "theirs", version = "=2.0.0", default-features = false }
        dependencies.near = { path = "near" }
        dependencies.far = { path = "../far" }
        target.'cfg(unix)'.build-dependencies.tool = ">=1, <3"
    """
    files = {
        "near/Cargo.toml": 'dependencies = { inner = "4", back = { path = ".." } }',
        "parts/one/Cargo.toml": 'dependencies.shared = { workspace = true, features = ["y"] }',
        "unused/Cargo.toml": 'dependencies.unused = "1"',
        "Cargo.lock": f"""package = [
            {{ name = "plain", version = "1.0.1", source = "{CRATES}", checksum = "ab" }},
            {{ name = "other", version = "1.0.0", source = "sparse+http://a.invalid/", checksum = "ab" }},
        ]""",
    }
    assert named(tmp_path, "rust", manifest, files) == {
        Library("plain", "1", ("default",)),
        Library("theirs", "=2.0.0", ("simd",)),
        Library("tool", ">=1, <3", ("default",)),
        Library("inner", "4", ("default",)),
        Library("shared", "3", ("default", "x", "y")),
        Library("plain", "1.0.1", ("ab",), "pin"),
    }


def test_go(tmp_path):
    manifest = """module bot\r
        go 1.24
        toolchain go9.9.9
        require a.invalid/one v1.0.0
        require(
            "a.invalid/two/v2" v2.0.0-20200101-abc+incompatible // indirect
            // a.invalid/no v1.0.0
            a.invalid/mine v0.0.0
        )
        exclude (
            a.invalid/old v1.0.0
        )
        replace a.invalid/mine => ./mine
    """
    assert named(tmp_path, "go", manifest) == {
        Library("a.invalid/one", "v1.0.0"),
        Library("a.invalid/two/v2", "v2.0.0-20200101-abc+incompatible"),
    }
    assert not named(tmp_path, "go", manifest, {"vendor/modules.txt": "# all here"})


def test_npm(tmp_path):
    manifest = {
        "scripts": {"preinstall": "anything"},
        "dependencies": {"@a/b": "^1 || 2.x", "short": "npm:long@3", "near": "file:near"},
        "devDependencies": {"tool": "latest"},
    }
    lock = {"": {"version": "0"}, "node_modules/c/node_modules/@d/e": {"version": "1.2.3", "resolved": "x:"}}
    files = {"near/package.json": npm(inner=""), "package-lock.json": json.dumps({"packages": lock})}
    assert named(tmp_path, "javascript", "\ufeff" + json.dumps(manifest), files) == {
        Library("@a/b", "^1 || 2.x"),
        Library("long", "3"),
        Library("tool", "latest"),
        Library("inner"),
        Library("@d/e", "1.2.3", kind="pin"),
    }


def test_maven(tmp_path):
    manifest = """<?xml version="1.0" encoding="UTF-8"?><project xmlns="urn:any">
        <parent><groupId>p</groupId><artifactId>q</artifactId><version>2</version></parent>
        <properties><v>${w}.0</v><w>7</w></properties>
        <repositories><repository><url>http://a.invalid</url></repository></repositories>
        <dependencies><dependency>
          <groupId>a</groupId><artifactId> b </artifactId><version>${v}</version><classifier>c</classifier>
          <exclusions><exclusion><groupId>*</groupId><artifactId>x</artifactId></exclusion></exclusions>
        </dependency></dependencies>
        <build>
          <extensions><extension><groupId>e</groupId><artifactId>f</artifactId></extension></extensions>
          <plugins><plugin><artifactId>tool</artifactId><version>3</version></plugin></plugins>
        </build></project>"""
    assert named(tmp_path, "java", manifest) == {
        Library("p:q", "2", ("type=pom",), "managed"),
        Library("a:b", "7.0", ("classifier=c", "without=*:x")),
        Library("org.apache.maven.plugins:tool", "3", kind="plugin"),
    }


def test_pip(tmp_path):
    manifest = """# frozen
        diam-arena==1.0
        My_Thing[Fast] >= 1.0 # why
        hashed==2 \\\n --hash=sha256:ab
        absent; python_version < "3"
        evil.tar.gz
        ./mine.whl
        -r more/other.txt
    """
    assert named(tmp_path, "python", manifest, {"more/other.txt": "inner\n-r ../requirements.txt"}) == {
        Library("my-thing", ">=1.0", ("fast",)),
        Library("hashed", "==2"),
        Library("evil-tar-gz"),
        Library("inner"),
    }


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("rust", 'dependencies.evil = { git = "http://a.invalid/b" }'),
        ("rust", 'dependencies.evil = { version = "1", registry = "own" }'),
        ("rust", 'patch.crates-io.evil = { git = "http://a.invalid/b" }'),
        ("go", "replace a.invalid/evil v1.0.0 => a.invalid/other v1.0.0"),
        *(("javascript", npm(evil=each)) for each in ("http://a.invalid/b", "a/b", "git@a.invalid:b")),
        ("python", "evil @ http://a.invalid/b"),
        ("python", "evil@b"),
        ("python", "git+ssh://a.invalid/evil"),
        ("python", "--extra-index-url evil"),
        ("python", "-r http://a.invalid/evil"),
        ("python", "/evil"),
    ],
)
def test_a_library_from_elsewhere_is_refused_by_name(tmp_path, language, text):
    with pytest.raises(ManifestError, match=r"evil.* other than the registry"):
        named(tmp_path, language, text)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("rust", 'dependencies."a\\nb" = "1"'),
        ("rust", 'dependencies.a = "1\\"\\n[patch]"'),
        ("rust", 'dependencies.a = { version = "1", features = ["b/c"] }'),
        ("go", "require a.invalid/../b v1.0.0"),
        ("go", "require -a v1.0.0"),
        ("go", "require a.invalid:80/b v1.0.0"),
        ("go", "require a.invalid/b master"),
        *(("javascript", npm(a=each)) for each in ("b.tgz", ".", "npm:b@http://a.invalid", "1\n", "\x1b[2J")),
        *(("javascript", npm(**{each: "1"})) for each in ("../a", "--registry", "a?b", "é", "a" * 300)),
        ("java", pom(group="a..b")),
        ("java", pom(artifact="../b")),
        ("java", pom(version="&lt;/version&gt;")),
        ("java", pom(version="${env.HTTPS_PROXY}")),
        ("java", pom(version="${v}", more=f"<properties><v>{'${v}' * 1000}</v></properties>")),
        ("python", "a===b/c"),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_a_name_or_version_of_another_form_is_refused(tmp_path, language, text):
    with pytest.raises(ManifestError, match="is not valid") as raised:
        named(tmp_path, language, text)
    assert str(raised.value).isprintable()


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("rust", "[dependencies", "Cargo.toml that cannot be read"),
        ("rust", "dependencies.a.version = 1", "cannot be read"),
        ("java", '<!DOCTYPE a [<!ENTITY b "c">]><project>&b;</project>', "DOCTYPE"),
        ("java", "<project>", "line 1"),
        ("javascript", "[" * 100_000, "cannot be read"),
        ("javascript", "1" * 2_000_000, "larger than 1 MB"),
        ("javascript", npm(**{f"a{number}": "1" for number in range(2001)}), "more than 2,000"),
        ("python", "a b c", "cannot be read"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_broken_or_too_large_is_the_bots_fault(tmp_path, language, text, words):
    with pytest.raises(ManifestError, match=words):
        named(tmp_path, language, text)


def test_no_file_outside_the_bot_is_read(tmp_path):
    write(tmp_path / "secret.txt", "secret")
    assert not named(tmp_path / "ann", "python", f"-r ../secret.txt\n-r {tmp_path}/secret.txt")
    (tmp_path / "ann/link.txt").symlink_to(tmp_path / "secret.txt")
    with pytest.raises(ManifestError, match="is a link"):
        named(tmp_path / "ann", "python", "-r link.txt")


KEYS = st.sampled_from(["dependencies", "packages", "node_modules/a", "version", "name", "a"])
SHAPES = st.recursive(
    st.none() | st.integers() | st.text("a1:/.@", max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@settings(max_examples=60)
@given(SHAPES)
def test_a_manifest_of_any_shape_gives_libraries_or_a_message(tmp_path_factory, shape):
    folder, text = tmp_path_factory.getbasetemp() / "shapes", json.dumps(shape)
    with suppress(ManifestError):
        for library in named(folder, "javascript", text, {"package-lock.json": text}):
            assert not set(":/") & set(library.version)


def test_rules_are_a_filter_on_the_list(tmp_path):
    write_starter(tmp_path, "javascript")
    write(tmp_path / "package-lock.json", '{"packages": {"node_modules/smuggled": {"version": "1.0.0"}}}')

    def wanted(rules):
        source = replace(find_source(tmp_path), libraries=rules)
        return {each.name for each in wanted_by(source, strictly=False)["javascript"]}

    assert wanted(STARTERS_ONLY) == {"zeromq", "@msgpack/msgpack"}
    write(tmp_path / "package.json", npm(zeromq="6", extra="1", renamed="npm:other@1"))
    with pytest.raises(ManifestError, match="asks for extra, other, which the rules do not allow"):
        wanted(STARTERS_ONLY)
    assert wanted({"javascript": ("extra", "other")}) == {"zeromq", "extra", "other"}
    assert wanted({"rust": ()}) == wanted(None) == {"zeromq", "extra", "other", "smuggled"}
