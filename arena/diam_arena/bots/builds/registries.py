"""What each package manager says when it cannot fetch."""

import re
from typing import NamedTuple

_NEVER = r"(?!)"


class Registry(NamedTuple):
    """A source of libraries, and patterns for its tools' words.

    Tools repeat the names and versions that they were asked for. So each pattern for a failure of the
    machine's begins where a line does, or holds a sign that no name or version of that language may have.
    """

    tools: tuple[str, ...]
    manifest: str
    """The file in which a bot lists what it needs from this registry."""
    unreachable: str
    not_at_hand: str = _NEVER
    """A pattern for what the `tools` say offline of a library that is not on the disk."""
    lock: str = ""
    """The file that fixes the versions of the libraries' own libraries."""
    too_new: str = _NEVER
    """A pattern for what the `tools` say of a library that needs a later toolchain."""

    def complaint(self, output: str, *, offline: bool = False) -> str | None:
        """Return the line of `output` which says that fetching from here failed."""
        pattern = f"{self.unreachable}|{self.not_at_hand}" if offline else self.unreachable
        lines = output.split("\n")
        return next((line.strip()[:400] for line in lines if re.search(pattern, line[:1000])), None)


REGISTRIES = {
    "python": Registry(
        ("pip", "pip3"),
        "requirements.txt",
        r"^WARNING: Retrying \(Retry\(total=0,|^Could not fetch URL "
        r"|^ERROR: .*(HTTPS?ConnectionPool\(|HTTP error 5)",
        not_at_hand=r"^ERROR: No matching distribution",
    ),
    "javascript": Registry(
        ("npm", "npx"),
        "package.json",
        r"^npm (error|ERR!) code (ENOTFOUND|EAI_AGAIN|ECONN\w+|ENETUNREACH|ETIMEDOUT|E40[137]|E429|E5\d\d"
        r"|\w*CERT\w*|UNABLE_TO_VERIFY\w+)",
        not_at_hand=r"^npm (error|ERR!) code ENOTCACHED",
        lock="package-lock.json",
    ),
    "go": Registry(
        ("go",),
        "go.mod",
        r': Get "http[^"]+": |: reading http\S+: (40[17]|429|5\d\d) ',
        not_at_hand=r"disabled by GOPROXY=off",
        too_new=r"requires go >= \S+",
    ),
    "rust": Registry(
        ("cargo",),
        "Cargo.toml",
        r"^\s+(download of \S+ failed|failed to download from `|failed to get successful HTTP response)",
        not_at_hand=r"offline mode|--offline was specified",
        lock="Cargo.lock",
        too_new=r"feature `edition\d+` is required",
    ),
    "java": Registry(
        ("mvn",),
        "pom.xml",
        r"^\[(ERROR|FATAL)\] .*(Could not transfer \w+ \S+ from/to (?!.*Blocked mirror)"
        r"|No plugin found for prefix '(compiler|assembly|jar|shade)')",
        not_at_hand=r"^\[(ERROR|FATAL)\] .*in offline mode",
    ),
    "gradle": Registry(("gradle",), "gradlew", r"Could not (GET|HEAD) '", "available for offline mode"),
    "web": Registry(
        ("curl", "git", "wget"),
        "",
        r"^(curl: \((5|6|7|28|35|60)\)|fatal: unable to access 'http|wget: unable to resolve)",
    ),
}
"""Each language's registry, and then the other ways in which a build may fetch."""

CHECK_THE_NETWORK = "Check the network, and the mirror and proxy settings."
# As the C library, Java and Node word it, for any program.
_NO_NETWORK = re.compile(
    r"connection refused|network is unreachable|in name resolution|name or service not known"
    r"|UnknownHostException|\b(ECONNREFUSED|ENETUNREACH|ENOTFOUND|EAI_AGAIN)\b",
    re.IGNORECASE,
)


def any_complaint(output: str, *, offline: bool = False) -> str | None:
    """Return the line of `output` which says that fetching from any registry failed."""
    return next(filter(None, (each.complaint(output, offline=offline) for each in REGISTRIES.values())), None)


def wanted_the_network(output: str) -> bool:
    """Whether the output of a build without the network shows that it tried to use it."""
    return bool(any_complaint(output, offline=True) or _NO_NETWORK.search(output))
