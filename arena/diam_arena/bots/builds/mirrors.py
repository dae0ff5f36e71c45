"""The user's mirror, proxy and certificate settings, for a sandboxed build that cannot see their files.

Only what is listed here is carried over, so the tokens that lie beside it stay behind.
"""

import configparser
import json
import os
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from diam_arena.files import decode
from diam_arena.system.commands import find_command, worth_showing

_PIP = "(extra.)?index.url|find.links|no.index|trusted.host|proxy|cert|(default.)?timeout|retries"
_NPM = r"(@[\w.-]+:)?registry|(https.|no)?proxy|cafile|ca(\[\])?|strict.ssl|fetch.[\w-]+"
_GO = "GO((NO)?PROXY|(NO)?SUMDB|PRIVATE|INSECURE|TOOLCHAIN)"
_CARGO = r"source\..+|registries\..+\.(index|protocol)|http\.(proxy|cainfo|timeout|multiplexing)|net\.retry"
_VARIABLES = re.compile(
    rf"(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|(CURL|REQUESTS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO"
    rf"|NIX_SSL_CERT_FILE|PIP_({_PIP})|NPM_CONFIG_({_NPM})|{_GO}|COREPACK_NPM_REGISTRY|BUNDLE_MIRROR__\w+"
    r"|CARGO_HTTP_(PROXY|CAINFO|TIMEOUT|MULTIPLEXING)|CARGO_REGISTRIES_\w+_(INDEX|PROTOCOL)",
    re.IGNORECASE,
)
_JAVA_VARIABLES = ("JAVA_TOOL_OPTIONS", "MAVEN_OPTS", "GRADLE_OPTS")
_JAVA_OPTION = re.compile(r"-D(?:https?\.(?:proxy|nonProxy)|javax\.net\.ssl\.trustStore)\S+")
_MAVEN_PROFILE = ("id", "activation", "repositories", "pluginRepositories")
# Not all of /etc/ssl or /etc/pki, which also hold private keys, nor Maven's settings.xml.
_SYSTEM_FILES = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services"),
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ca-certificates"),
    *("/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust", "/etc/pki/java"),
    *("/etc/crypto-policies", "/var/lib/ca-certificates", "/etc/os-release"),
    *("/etc/maven/m2.conf", "/etc/maven/logging", "/etc/m2.conf"),
)
_PASSWORD = re.compile(
    r"(?<=://)(?!git@)[^\s/\"<]+(?=@)|(?<=<password>)[^<]+|(?<=proxyPassword=)\S+",
)
_PATH = re.compile(r"(?:file://|(?<![^\s=\"]))(/[^\s\"<,|]+)")


@dataclass(frozen=True)
class Mirrors:
    """The user's settings for fetching, in the form that a sandboxed build needs."""

    env: dict[str, str]
    files: dict[str, str]
    """The contents of each file of settings, by its path in the home folder."""
    visible: tuple[Path, ...]
    """Certificates and local mirrors that the settings name."""
    system_files: tuple[Path, ...]
    passwords: tuple[str, ...]
    """The passwords that fetching needs, as in a proxy's address. A build can read them."""


def read_mirrors(*, passwords: bool) -> Mirrors:
    """Read the user's settings for fetching, with or without their `passwords`.

    A file that cannot be read or parsed is passed over.
    """
    env = _pip() | _go() | {name: value for name, value in os.environ.items() if _VARIABLES.fullmatch(name)}
    for name in _JAVA_VARIABLES:
        if options := _JAVA_OPTION.findall(os.environ.get(name, "")):
            env[name] = " ".join(options)
    env = {name: _expand(value) for name, value in env.items()}
    files = {".npmrc": _npm(), ".cargo/config.toml": _cargo(), ".m2/settings.xml": _maven()}
    if not passwords:
        env = {name: without_passwords(value) for name, value in env.items()}
        files = {name: without_passwords(text) for name, text in files.items()}
    text = "\n".join([*env.values(), *files.values()])
    named = [*env.values(), *re.findall(r'= *"?(/[^"\n]+)', text), *map(unquote, _PATH.findall(text))]
    places = [Path(name) for name in named if os.path.isabs(name) and os.path.exists(name)]
    return Mirrors(
        env,
        files,
        worth_showing([*places, *(place.resolve() for place in places)]),
        tuple(Path(name) for name in _SYSTEM_FILES if os.path.exists(name)),
        tuple(dict.fromkeys(_PASSWORD.findall(text))) if passwords else (),
    )


def without_passwords(text: str) -> str:
    return _PASSWORD.sub("hidden", text)


def account(home: str) -> str:
    """An /etc/passwd for the sandbox, where Java and git look for the home folder."""
    if sys.platform == "win32":
        return ""
    return f"bot:x:{os.getuid()}:{os.getgid()}::{home}:/bin/sh\n"


def _read(*parts: str | Path) -> str:
    with suppress(OSError):
        # No variable can hold a null.
        return decode(Path(os.path.expanduser(Path(*parts))).read_bytes()).replace("\0", "")
    return ""


def _expand(value: str) -> str:
    """Fill in `~` and variables. The build has another home, and lacks the user's variables."""
    value = re.sub(r"(?<![^\s\"])~(?=/)", lambda _: os.path.expanduser("~"), value)
    return re.sub(r"\$\{(?:env\.)?(\w+)\}", lambda found: os.environ.get(found[1], found[0]), value)


def _config_home() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or "~/.config"


def _pairs(text: str, keys: str) -> Iterator[tuple[str, str]]:
    for line in text.splitlines():
        key, _, value = map(str.strip, line.partition("="))
        if re.fullmatch(keys, key):
            yield key, value


def _go() -> dict[str, str]:
    return dict(_pairs(_read(os.environ.get("GOENV") or f"{_config_home()}/go/env"), _GO))


def _pip() -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    for folder in ("/etc/xdg/pip", "/etc", "~/.pip", f"{_config_home()}/pip", sys.prefix, None):
        with suppress(configparser.Error):
            parser.read_string(
                _read(f"{folder}/pip.conf" if folder else os.environ.get("PIP_CONFIG_FILE", ""))
            )
    return {
        f"PIP_{key.upper().replace('-', '_')}": " ".join(value.split())
        for section in ("global", "install")
        if section in parser
        for key, value in parser.items(section)
        if re.fullmatch(_PIP, key)
    }


def _beside(command: str, name: str) -> str:
    """Read a file of the installation that `command` belongs to."""
    program = find_command(command)
    return _read(program.resolve().parent.parent, name) if program else ""


def _npm() -> str:
    own = os.environ.get("NPM_CONFIG_USERCONFIG") or os.environ.get("npm_config_userconfig")  # noqa: SIM112
    text = "\n".join([_read("/etc/npmrc"), _beside("node", "etc/npmrc"), _read(own or "~/.npmrc")])
    return "".join(f"{key}={_expand(value)}\n" for key, value in _pairs(text, _NPM))


def _cargo() -> str:
    def lines(table: Mapping[str, object], above: tuple[str, ...]) -> Iterator[str]:
        for key, value in table.items():
            if isinstance(value, dict):
                yield from lines(value, (*above, key))
            elif re.fullmatch(_CARGO, ".".join([*above, key])):
                if key in ("directory", "local-registry", "cainfo"):
                    value = str(home.parent / str(value))
                name = ".".join(map(json.dumps, [*above, key]))
                yield f"{name} = {json.dumps(value, ensure_ascii=False, default=str)}\n"

    home = Path(os.environ.get("CARGO_HOME") or os.path.expanduser("~/.cargo"))
    with suppress(tomllib.TOMLDecodeError):
        return "".join(lines(tomllib.loads(_read(home, "config") or _read(home, "config.toml")), ()))
    return ""


def _maven() -> str:
    """The user's settings and the installation's as one file, without servers and properties."""
    merged = ElementTree.Element("settings")
    kinds = ("mirrors", "proxies", "profiles", "activeProfiles")
    kept = {kind: ElementTree.SubElement(merged, kind) for kind in kinds}
    for text in (_read("~/.m2/settings.xml"), _beside("mvn", "conf/settings.xml")):
        with suppress(ElementTree.ParseError):
            settings = ElementTree.fromstring(text)
            for element in settings.iter():
                element.tag = element.tag.rpartition("}")[2]
                element.text = element.text and _expand(element.text)
            for profile in settings.iterfind("profiles/profile"):
                profile[:] = [child for child in profile if child.tag in _MAVEN_PROFILE]
            for kind, parent in kept.items():
                parent.extend(settings.findall(f"{kind}/*"))
    return ElementTree.tostring(merged, encoding="unicode")
