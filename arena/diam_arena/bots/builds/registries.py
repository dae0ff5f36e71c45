"""For each package manager: how it says that it could not fetch, and the experiments that test that."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from diam_arena.bots.builds.packages import LISTING
from diam_arena.bots.requirements import FILE as REQUIREMENTS_FILE


class Registry(NamedTuple):
    tools: tuple[str, ...]
    manifest: str
    """The file in which a bot lists what it needs from here."""
    unreachable: str
    """A pattern for what the tools say then."""
    trial: tuple[str, ...] = ()
    """Asks the registry for a package that it is known to have. Without one, pip's trial stands in."""
    trial_files: Mapping[str, str] = {}
    not_at_hand: str = r"(?!)"
    """A pattern for what they say offline of a library that is not on the disk."""
    lock: str = ""
    """The file that fixes the versions of the libraries' own libraries."""


_POM = """<project><modelVersion>4.0.0</modelVersion><artifactId>trial</artifactId>
<parent><groupId>org.sonatype.oss</groupId><artifactId>oss-parent</artifactId><version>9</version></parent>
</project>"""
_CARGO = '[package]\nname = "trial"\nversion = "0.1.0"\n[workspace]\n[dependencies]\nitoa = "=1.0.1"\n'

PIP = Registry(
    ("pip", "pip3"),
    REQUIREMENTS_FILE,
    r"^WARNING: Retrying \(Retry\(total=0,|^Could not fetch URL "
    r"|^ERROR: .*(HTTPS?ConnectionPool|HTTP error 5)",
    trial_files={LISTING: "msgpack"},
    not_at_hand=r"^ERROR: No matching distribution",
)
REGISTRIES = (
    PIP,
    Registry(
        ("npm", "npx"),
        "package.json",
        r"^npm (error|ERR!) code (ENOTFOUND|EAI_AGAIN|ECONN\w+|ENETUNREACH|ETIMEDOUT|E40[137]|E429|E5\d\d"
        r"|\w*CERT\w*|UNABLE_TO_VERIFY\w+)",
        trial=("npm", "view", "--cache", "cache", "--no-update-notifier", "zeromq@6.8.0", "version"),
        not_at_hand=r"^npm (error|ERR!) code ENOTCACHED",
        lock="package-lock.json",
    ),
    Registry(
        ("go",),
        "go.mod",
        r': Get "http[^"]+": |: reading http\S+: (40[17]|429|5\d\d) ',
        trial=("go", "list", "-m", "github.com/pebbe/zmq4@latest"),
        not_at_hand=r"disabled by GOPROXY=off",
    ),
    Registry(
        ("cargo",),
        "Cargo.toml",
        r"^\s+(download of \S+ failed|failed to download from `|failed to get successful HTTP response)",
        trial=("cargo", "fetch"),
        trial_files={"Cargo.toml": _CARGO, "src/lib.rs": ""},
        not_at_hand=r"offline mode|--offline was specified",
        lock="Cargo.lock",
    ),
    Registry(
        ("mvn",),
        "pom.xml",
        r"^\[(ERROR|FATAL)\] .*(Could not transfer (?!.*Blocked mirror)"
        r"|No plugin found for prefix '(compiler|assembly|jar|shade)')",
        trial=("mvn", "--batch-mode", "--quiet", "-Dmaven.repo.local=repository", "validate"),
        trial_files={"pom.xml": _POM},
        not_at_hand=r"^\[(ERROR|FATAL)\] .*in offline mode",
    ),
    Registry(("gradle",), "gradlew", r"Could not (GET|HEAD) '", not_at_hand="available for offline mode"),
    Registry(
        ("curl", "git", "wget"),
        "",
        r"^(curl: \((5|6|7|28|35|60)\)|fatal: unable to access 'http|wget: unable to resolve)",
    ),
)


def complaint(registry: Registry, output: str, *, offline: bool = False) -> str | None:
    """The line of `output` which says that fetching from `registry` failed."""
    pattern = f"{registry.unreachable}|{registry.not_at_hand}" if offline else registry.unreachable
    return next((line.strip()[:400] for line in output.split("\n") if re.search(pattern, line[:1000])), None)


def any_complaint(output: str, *, offline: bool = False) -> str | None:
    return next(filter(None, (complaint(each, output, offline=offline) for each in REGISTRIES)), None)
