"""Reads which libraries a bot names in Cargo.toml, go.mod, package.json, pom.xml or requirements.txt.

These files may be a stranger's. Only names, versions and plain options come out, each of a strict form.
"""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from fnmatch import filter as matching
from typing import Any, Literal, NamedTuple
from xml.etree import ElementTree

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from diam_arena.bots.manifest import asking_lines
from diam_arena.bots.source import Source
from diam_arena.config import parse_toml
from diam_arena.errors import InputError
from diam_arena.files import CONFIG_BYTES, decode
from diam_arena.text import one_line

_MOST_FILES = 50
_MOST_LIBRARIES = 2000
CRATES = "registry+https://github.com/rust-lang/crates.io-index"
"""What a Cargo.lock calls the default registry, whichever mirror serves it."""


class Library(NamedTuple):
    """A library as a manifest names it."""

    name: str
    version: str = ""
    """A version or a range, in the language's own notation."""
    options: tuple[str, ...] = ()
    """The library's features, extras or exclusions. A crate's pin has its checksum here."""
    kind: Literal["library", "plugin", "managed", "pin", "own", "elsewhere"] = "library"
    """How the manifest names the library.

    `managed` and `pin` fix a version without asking for it. `own` is a pattern for further files to read, and
    `elsewhere` is not from the registry. Those last two never leave this module.
    """

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


class ManifestError(Exception):
    """A fault in the libraries that a bot names.

    The argument completes a sentence that starts with the bot's name.
    """


_Read = Callable[[str], str]
"""A function that gives the text of one of the bot's files, or nothing if there is none."""


def _cargo(read: _Read, path: str) -> Iterator[Library]:
    manifest = parse_toml(read(path), path)
    if path == "Cargo.lock":
        for package in manifest.get("package", ()):
            if package.get("source") == CRATES and "checksum" in package:
                yield Library(package["name"], package["version"], (package["checksum"],), "pin")
        return
    yield Library("/Cargo.lock", kind="own")
    workspace = parse_toml(read("Cargo.toml"), "Cargo.toml").get("workspace", {})
    for member in manifest.get("workspace", {}).get("members", ()):
        yield Library(f"{member}/Cargo.toml", kind="own")
    patches = [*manifest.get("patch", {}).values(), manifest.get("replace", {})]
    for name, patch in (each for table in patches for each in table.items()):
        yield Library(f"{patch['path']}/Cargo.toml", kind="own") if "path" in patch else _elsewhere(name)
    switches = [each.partition("/") for feature in manifest.get("features", {}).values() for each in feature]
    parts = [manifest, *manifest.get("target", {}).values()]
    tables = [table for part in parts for key, table in part.items() if key.endswith("dependencies")]
    for name, written in (each for table in tables for each in table.items()):
        entry, base = _crate(written), ""
        features = list(entry.get("features", ()))
        if entry.get("workspace"):
            entry, base = _crate(workspace["dependencies"][name]), "/"
        if "path" in entry:
            yield Library(f"{base}{entry['path']}/Cargo.toml", kind="own")
        elif {"git", "registry", "registry-index"} & set(entry):
            yield _elsewhere(name)
        else:
            features += entry.get("features", ())
            features += (feature for crate, _, feature in switches if feature and crate.rstrip("?") == name)
            if entry.get("default-features", entry.get("default_features", True)):
                features.append("default")
            yield Library(entry.get("package", name), entry["version"], tuple(sorted(set(features))))


def _crate(written: Any) -> Mapping[str, Any]:
    return {"version": written} if isinstance(written, str) else dict(written)


def _go(read: _Read, path: str) -> Iterator[Library]:
    if read("vendor/modules.txt"):
        return
    required, replaced, block = [], set(), ""
    for line in read(path).splitlines():
        words = line.partition("//")[0].replace('"', "").replace("(", " ( ").split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
            continue
        match [block, *words] if block else words:
            case ["require", name, version]:
                required.append(Library(name, version))
            case ["replace", name, *_, target]:
                replaced.add(name)
                if not target.startswith("."):
                    yield _elsewhere(name)
    yield from (each for each in required if each.name not in replaced)


def _npm(read: _Read, path: str) -> Iterator[Library]:
    manifest = json.loads(read(path))
    if path == "package-lock.json":
        for place, package in manifest.get("packages", {}).items():
            if "node_modules/" in place and "version" in package and not package.get("inBundle"):
                name = package.get("name", place.rpartition("node_modules/")[2])
                yield Library(name, package["version"], kind="pin")
        return
    yield Library("/package-lock.json", kind="own")
    for key in ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"):
        for name, version in manifest.get(key, {}).items():
            if alias := re.fullmatch(r"npm:(@?[^@]+)@?(.*)", version):
                yield Library(alias[1], alias[2])
            elif folder := re.fullmatch(r"file:(.+)|(\.\.?/.*)", version):
                yield Library(f"{folder[1] or folder[2]}/package.json", kind="own")
            else:
                yield _elsewhere(name) if re.search(r"[:/]", version) else Library(name, version)


def parse_xml(text: str) -> ElementTree.Element:
    """Parse XML, and drop the namespaces from its tags. Raises ValueError or SyntaxError."""
    if "<!DOCTYPE" in text:
        raise ValueError("it has a DOCTYPE")
    root = ElementTree.fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _maven(read: _Read, path: str) -> Iterator[Library]:
    top, project = parse_xml(read("pom.xml")), parse_xml(read(path))
    values = {each.tag: each.text or "" for pom in (top, project) for each in pom.iterfind("properties/*")}
    values |= {f"project.{key}": top.findtext(key, "") for key in ("groupId", "version")}

    def text(element: ElementTree.Element, key: str, default: str = "") -> str:
        found = element.findtext(key, default)
        # A property may name another. The cuts keep a circle of them from growing.
        for _ in range(3):
            found = re.sub(r"\$\{([^}]+)\}", lambda name: values.get(name[1], name[0])[:300], found[:300])
        return found.strip()

    def library(element: ElementTree.Element, kind: Any, group: str = "") -> Library:
        options = [f"{key}={text(element, key)}" for key in ("type", "classifier") if text(element, key)]
        for each in element.iterfind("exclusions/exclusion"):
            options.append(f"without={text(each, 'groupId')}:{text(each, 'artifactId')}")
        name = f"{text(element, 'groupId', group)}:{text(element, 'artifactId')}"
        return Library(name, text(element, "version"), tuple(options), kind)

    for module in project.iterfind("modules/module"):
        yield Library(f"{text(module, '.')}/pom.xml", kind="own")
    own_group = values["project.groupId"] if top.find("modules") is not None else None
    # A parent's plug-ins would run. As an import, it gives only its versions.
    found = [library(each, "managed")._replace(options=("type=pom",)) for each in project.iterfind("parent")]
    found += (library(each, "managed") for each in project.iterfind("dependencyManagement/*/dependency"))
    for each in project.iterfind("dependencies/dependency"):
        if text(each, "scope") != "system":
            found.append(library(each, "library"))
    for each in project.iterfind("build//plugin"):
        if text(each, "version"):
            found.append(library(each, "plugin", "org.apache.maven.plugins"))
    found += (library(each, "plugin") for each in project.iterfind("build//plugin/dependencies/dependency"))
    yield from (each for each in found if each.name.partition(":")[0] != own_group)


def _pip(read: _Read, path: str) -> Iterator[Library]:
    for whole in asking_lines(read(path)):
        line = re.split(r"\s(?:#|--hash[=\s])", whole)[0].strip()
        if included := re.fullmatch(r"(?:-r\s*|--requirement[=\s]\s*)([^:\s]+)", line):
            yield Library(included[1], kind="own")
        elif line.startswith(("-", "/", "..")) or ":" in line.partition(";")[0]:
            yield _elsewhere(line)
        elif not line.startswith("."):
            wanted = Requirement(line)
            extras = tuple(sorted(map(canonicalize_name, wanted.extras)))
            if wanted.url:
                yield _elsewhere(line)
            elif not wanted.marker or wanted.marker.evaluate({"extra": ""}):
                yield Library(canonicalize_name(wanted.name), str(wanted.specifier), extras)


def _elsewhere(name: str) -> Library:
    return Library(name, kind="elsewhere")


class Format(NamedTuple):
    """A language's manifest, with patterns for all that may pass from it to a package manager."""

    file: str
    reader: Callable[[_Read, str], Iterator[Library]]
    name: str
    version: str
    option: str = r"(?!)"

    def check(self, library: Library, where: str) -> None:
        """Raise ManifestError unless `library` is a plain name and version from the registry."""
        shown = one_line(str(library), 100)
        if library.kind == "elsewhere":
            raise ManifestError(f"asks for {shown} in {where}, from somewhere other than the registry")
        forms = [(self.name, library.name), (self.version, library.version)]
        for form, text in forms + [(self.option, each) for each in library.options]:
            if len(text) > 250 or ".." in text or not re.fullmatch(form, text, re.ASCII):
                raise ManifestError(
                    f'asks for {shown} in {where}, where "{one_line(text, 100)}" is not valid'
                )


_WORD = r"\w[\w.-]*"
# npm takes such an ending for a file's.
_NO_ARCHIVE = r"(?!.*\.(?i:tgz|tar.gz|tar) *$)"
FORMATS = {
    "rust": Format("Cargo.toml", _cargo, r"\w[\w-]*", r"[\w.*^~<>=,+ -]+", r"\w[\w.+-]*"),
    "go": Format("go.mod", _go, rf"{_WORD}(/[\w.~-]+)*", r"v\d+\.\d+\.\d+[\w.+-]*"),
    "javascript": Format(
        "package.json",
        _npm,
        rf"{_NO_ARCHIVE}(@{_WORD}/)?{_WORD}",
        rf"{_NO_ARCHIVE}(?! *[.-])[\w.*^~<>=|+ -]*",
    ),
    "java": Format(
        "pom.xml",
        _maven,
        rf"{_WORD}:{_WORD}",
        r"[\w.+,()\[\] -]*",
        rf"(type|classifier)={_WORD}|without=[\w.*-]+:[\w.*-]+",
    ),
    "python": Format("requirements.txt", _pip, r"\w[\w-]*", r"([<>=!~][\w.*+!<>=~,]+)?", r"\w[\w-]*"),
}


def named_in(source: Source, language: str) -> Iterator[Library]:
    """Each library that the bot's manifests name for `language`, once. Raises ManifestError or OSError."""
    form, seen = FORMATS[language], set()
    paths = matching(source.files, form.file)
    for path in paths:
        try:
            for library in form.reader(lambda name: _text(source, name), path):
                if library.kind == "own":
                    pattern = posixpath.normpath(posixpath.join(posixpath.dirname(path), library.name))
                    paths += (
                        each for each in matching(source.files, pattern.lstrip("/")) if each not in paths
                    )
                elif library not in seen:
                    form.check(library, one_line(path))
                    seen.add(library)
                    yield library
                if len(paths) > _MOST_FILES or len(seen) > _MOST_LIBRARIES:
                    raise ManifestError(
                        f"has more than {_MOST_LIBRARIES:,} libraries or {_MOST_FILES} manifests"
                    )
        # Any part of a stranger's file may have another type or shape than its format gives it.
        except (
            InputError,
            ValueError,
            SyntaxError,
            TypeError,
            LookupError,
            AttributeError,
            RecursionError,
        ) as error:
            raise ManifestError(
                f"has a {one_line(path)} that cannot be read ({one_line(str(error))})"
            ) from None


def _text(source: Source, name: str) -> str:
    if name not in source.files:
        return ""
    path = source.folder / name
    if path.is_symlink() or path.stat().st_size > CONFIG_BYTES:
        raise ValueError(f"{name} is a link, or is larger than {CONFIG_BYTES >> 20} MB")
    return decode(path.read_bytes())
