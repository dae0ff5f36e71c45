"""Has each package manager download libraries, for a manifest that the arena writes itself.

The commands run in an empty sandbox with the network. They run none of a library's code, and follow no
address in a library's own metadata: only the user's registries are asked.
"""

import hashlib
import json
import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import tomli_w

from diam_arena.bots.builds.manifests import CRATES, Library, parse_xml
from diam_arena.bots.builds.mirrors import read_mirrors, without_passwords
from diam_arena.bots.builds.packages import LISTING, find_pip, pip_access, pip_command
from diam_arena.bots.builds.shell import HOME, BuildShell, CommandResult
from diam_arena.bots.builds.toolchains import commands_for
from diam_arena.bots.source import Source
from diam_arena.errors import RegistryError
from diam_arena.system.commands import Access, access_to, find_command
from diam_arena.system.file_trees import remove

WHEELS = "wheels"
"""Where in a build's home pip finds what was fetched for it."""
# Cargo must never take the starter's own program for a bot's. Maven notes its mirrors' addresses.
_NOT_LENT = (
    "cargo-build/**/bot",
    "cargo-build/**/bot-*",
    ".m2/**/*.lastUpdated",
    ".m2/**/*-status.properties",
)


def _cargo(libraries: Sequence[Library], shell: BuildShell) -> CommandResult:
    # Each crate has a table of its own, since a bot may ask for two versions of one.
    tables = {
        f"cfg(n{number})": {
            "dependencies": {
                each.name: {
                    "version": each.version,
                    "default-features": "default" in each.options,
                    "features": [option for option in each.options if option != "default"],
                }
            }
        }
        for number, each in enumerate(libraries)
        if each.kind == "library"
    }
    manifest = {"package": {"name": "diam-libraries", "version": "0.0.0"}, "lib": {"path": "lib.rs"}}
    pins = [
        {"name": each.name, "version": each.version, "source": CRATES, "checksum": each.options[0]}
        for each in libraries
        if each.kind == "pin"
    ]
    (shell.folder / "Cargo.toml").write_text(tomli_w.dumps({**manifest, "target": tables}))
    (shell.folder / "Cargo.lock").write_text(tomli_w.dumps({"version": 3, "package": pins}))
    return shell.run(["cargo", "fetch", "-q"], CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS="fallback")


def _go(libraries: Sequence[Library], shell: BuildShell) -> CommandResult:
    lines = ["module libraries", "go 1.21", *(f"require {each}" for each in libraries), ""]
    (shell.folder / "go.mod").write_text("\n".join(lines))
    env = {"GOTOOLCHAIN": "local", "GONOPROXY": "none", "GOVCS": "*:off", "GOFLAGS": "-modcacherw -mod=mod"}
    env["GOMODCACHE"] = f"{shell.home_inside}/go/pkg/mod"
    # With "direct", Go would ask the host in a module's name.
    sources = shell.mirrors.env.get("GOPROXY") or shell.run(["go", "env", "GOPROXY"], **env).output
    proxies = [each for each in re.split(r"[,|\s]", sources) if each not in ("", "direct")]
    return shell.run(["go", "mod", "download", "all"], **env, GOPROXY=",".join(proxies) or "off")


def _npm(libraries: Sequence[Library], shell: BuildShell) -> CommandResult:
    # The same names give the same tree as the build will want. Aliases let one package have more versions,
    # and those are optional, since a lock file also pins what only other systems need.
    wanted, further = {}, {}
    for number, each in enumerate(libraries):
        if each.kind == "pin" or each.name in wanted:
            further[f"zz-version-{number}"] = f"npm:{each.name}@{each.version or '*'}"
        else:
            wanted[each.name] = each.version
    manifest = {"dependencies": wanted, "optionalDependencies": further}
    (shell.folder / "package.json").write_text(json.dumps(manifest))
    no_code = ["--ignore-scripts", "--script-shell=/bin/false", "--git=/bin/false", "--no-bin-links"]
    # An older npm lacks the `allow` options. The last one sends any other host's address to the registry.
    no_address = ["--allow-git=none", "--allow-remote=none", "--replace-registry-host=always"]
    quiet = ["--loglevel=error", "--no-audit", "--no-fund", "--no-update-notifier"]
    cache = f"--cache={shell.home_inside}/.npm"
    options = ["--force", "--omit-lockfile-registry-resolved", cache, *no_code, *no_address, *quiet]
    # npm asks the registry in one way with a lock file and in another without, and a build may do either.
    resolved = shell.run(["npm", "install", "--package-lock-only", *options])
    return resolved if resolved.problem else shell.run(["npm", "ci", *options])


def _dependency(library: Library) -> str:
    def coordinates(name: str) -> str:
        return "<groupId>{}</groupId><artifactId>{}</artifactId>".format(*name.split(":"))

    fields = [coordinates(library.name), f"<version>{library.version}</version>" if library.version else ""]
    excluded = ""
    for key, value in (option.split("=") for option in library.options):
        if key == "without":
            excluded += f"<exclusion>{coordinates(value)}</exclusion>"
        else:
            fields.append(f"<{key}>{value}</{key}>")
    if library.kind == "managed" and "type=pom" in library.options:
        fields.append("<scope>import</scope>")
    return f"<dependency>{''.join(fields)}<exclusions>{excluded}</exclusions></dependency>"


def _write_pom(path: Path, libraries: Sequence[Library], more: str = "") -> None:
    managed = "".join(_dependency(each) for each in libraries if each.kind == "managed")
    wanted = "".join(_dependency(each) for each in libraries if each.kind != "managed")
    path.write_text(
        f"<project><modelVersion>4.0.0</modelVersion><groupId>diam.libraries</groupId>"
        f"<artifactId>{path.stem}</artifactId><version>0</version>{more}"
        f"<dependencyManagement><dependencies>{managed}</dependencies></dependencyManagement>"
        f"<dependencies>{wanted}</dependencies></project>"
    )


def _maven(libraries: Sequence[Library], shell: BuildShell) -> CommandResult:
    # A plug-in is fetched as a mere library, which Maven does not run. The versions that it manages hold
    # for only some of its own libraries, so it is fetched both without and with them.
    modules = [[each for each in libraries if each.kind != "plugin"]]
    for plugin in (each for each in libraries if each.kind == "plugin"):
        modules += [plugin], [plugin, plugin._replace(options=("type=pom",), kind="managed")]
    # Maven 3.8 adds this to any plug-in that has no version of it.
    modules.append([Library("org.codehaus.plexus:plexus-utils", "1.1")])
    for number, module in enumerate(modules):
        _write_pom(shell.folder / f"m{number}.xml", module)
    listed = "".join(f"<module>m{number}.xml</module>" for number in range(len(modules)))
    _write_pom(shell.folder / "pom.xml", [], f"<packaging>pom</packaging><modules>{listed}</modules>")
    (shell.folder / "closed.xml").write_bytes(_closed_settings(shell.mirrors.files[".m2/settings.xml"]))
    options = ["-gs", "closed.xml", f"-Dmaven.repo.local={shell.home_inside}/.m2/repository"]
    # With no sources, these phases only bring Maven's default plug-ins, and resolve each module's libraries.
    return shell.run(["mvn", "--batch-mode", "--quiet", *options, "clean", "package"])


def _closed_settings(text: str) -> bytes:
    """Return the user's Maven settings, with mirrors that allow no other repositories than the user's.

    A library's POM may name a repository, even under the id of one of the user's. So each of those ids is
    tied to its own address, and every other id leads to an empty folder.
    """
    settings = ElementTree.fromstring(text)
    active = {each.text for each in settings.iterfind("activeProfiles/*")}
    repositories = _default_repositories()
    for profile in settings.iterfind("profiles/profile"):
        if profile.findtext("id") in active or profile.find("activation") is not None:
            repositories += [*profile.iterfind("pluginRepositories/*"), *profile.iterfind("repositories/*")]
    addresses = {each.findtext("id", "").strip(): each.findtext("url", "") for each in repositories}
    # Maven prefers a mirror of a bare id to all others. As a list, it comes after the user's own mirrors.
    rows = [(name, f"{name},{name}", address) for name, address in addresses.items()]
    for row in (*rows, ("closed", "*", f"file://{HOME}/tmp")):
        mirror = ElementTree.SubElement(settings.findall("mirrors")[0], "mirror")
        for tag, value in zip(("id", "mirrorOf", "url"), row, strict=True):
            ElementTree.SubElement(mirror, tag).text = value
    return ElementTree.tostring(settings)


def _default_repositories() -> list[ElementTree.Element]:
    """Read the repositories that the installed Maven 3 has built in. Maven 4 lists them in its settings."""
    program = find_command("mvn")
    for jar in program.resolve().parents[1].glob("lib*/**/maven-model-builder*.jar") if program else ():
        with zipfile.ZipFile(jar) as archive:
            pom = zipfile.Path(archive, "org/apache/maven/model/pom-4.0.0.xml")
            if pom.exists():
                return parse_xml(pom.read_text("utf-8")).findall("repositories/repository")
    return []


def _pip(libraries: Sequence[Library], shell: BuildShell) -> CommandResult:
    lines = (f"{each.name}[{','.join(each.options)}]{each.version}\n" for each in libraries)
    (shell.folder / LISTING).write_text("".join(lines))
    return shell.run(pip_command("download", shell.home_inside, f"{shell.home_inside}/{WHEELS}"))


def require_lendable(language: str) -> None:
    """Raise RegistryError if a build could find what is fetched only by knowing a password."""
    settings = read_mirrors(passwords=False).files[".cargo/config.toml"]
    if language == "rust" and re.search(r'^"source".*://hidden@', settings, re.MULTILINE):
        raise RegistryError(
            "Cargo files its downloads under the mirror's address, and yours holds a password, which builds "
            "must not see.",
            "Use an address without one or, if you trust the bots, --build-network.",
        )


def clean_for_lending(home: Path) -> None:
    """Take out of the downloads in `home` what no bot's build may find."""
    for pattern in _NOT_LENT:
        for path in list(home.glob(pattern)):
            remove(path)
    # Each line of npm's index is a hash and a record, which has the whole address that was asked.
    for path in home.glob(".npm/_cacache/index-v5/*/*/*"):
        records = [without_passwords(line.partition("\t")[2]) for line in path.read_text("utf-8").split("\n")]
        lines = (f"\n{hashlib.sha1(each.encode()).hexdigest()}\t{each}" for each in records if each)
        path.write_text("".join(lines), "utf-8")


class Fetcher(NamedTuple):
    """How the arena gets the libraries of one language."""

    fetch: Callable[[Sequence[Library], BuildShell], CommandResult]
    """The function that fills a shell's home with libraries, which must have passed their format's check."""
    tool: str
    """The package manager's command. pip has none, since the arena's Python runs it."""
    parts: tuple[str, ...]
    """Where in a home the fetched libraries lie. Settings, which may hold passwords, lie elsewhere."""
    known: Library
    """A small library that the registry has for sure."""

    @property
    def is_installed(self) -> bool:
        return bool(find_command(self.tool) if self.tool else find_pip())

    def access(self, source: Source) -> Access:
        return access_to(commands_for(source, [self.tool])) if self.tool else pip_access()


FETCHERS = {
    "rust": Fetcher(_cargo, "cargo", (".cargo/registry",), Library("itoa", "=1.0.1")),
    "go": Fetcher(_go, "go", ("go/pkg",), Library("github.com/pebbe/zmq4", "v1.4.0")),
    "javascript": Fetcher(_npm, "npm", (".npm/_cacache",), Library("@msgpack/msgpack", "3.1.3")),
    "java": Fetcher(_maven, "mvn", (".m2/repository",), Library("org.msgpack:msgpack-core", "0.9.12")),
    "python": Fetcher(_pip, "", (WHEELS,), Library("packaging")),
}
