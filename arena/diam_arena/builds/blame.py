"""Tells a build that the machine failed from one that the bot did.

Where the output is the only evidence, a bot can forge it. That gains no more than naming a toolchain that
the machine lacks: the organiser is shown the output, and decides.
"""

import re

from diam_arena.bots.source import Source
from diam_arena.builds.toolchains import MissingToolchainError, advice_for, is_missing, lacking, toolchain_of

_FULL_DISK = re.compile(
    r"no space left on device|disk quota exceeded|not enough space on the disk|ENOSPC", re.I
)
# Worded as the tools word them, so that a compiler quoting a line of the bot does not match.
_NO_NETWORK = re.compile(
    r"^npm (error|ERR!) code (ENOTFOUND|EAI_AGAIN|ECONN\w+|ENETUNREACH|ETIMEDOUT|E40[137]|E429|E5\d\d"
    r"|\w*CERT\w*|UNABLE_TO_VERIFY\w+)"
    r"|^WARNING: Retrying \(Retry\(total=0,|^Could not fetch URL "
    r"|^ERROR: .*(HTTPS?ConnectionPool|HTTP error 5)"
    r"|^\[(ERROR|FATAL)\] .*(Could not transfer |No plugin found for prefix '(compiler|assembly|jar|shade)')"
    r"|Could not (GET|HEAD) '"
    r'|: Get "http[^"]+": |: reading http\S+: (40[17]|429|5\d\d) '
    r"|^\s+(download of \S+ failed|failed to download from `|failed to get successful HTTP response)"
    r"|^(curl: \((5|6|7|28|35|60)\)|fatal: unable to access 'http|wget: unable to resolve)",
    re.MULTILINE,
)
_NOT_AT_HAND = re.compile(
    r"^npm (error|ERR!) code ENOTCACHED|^ERROR: No matching distribution|disabled by GOPROXY=off"
    r"|offline mode|--offline was specified",
    re.MULTILINE,
)
_TOO_OLD = {
    "cargo": r"requires rustc \d|feature `edition\d+` is required|failed to parse the `edition` key"
    r"|toolchain '\S+' is not installed",
    "go": r"go\.mod requires go >= |note: module requires Go \d"
    r"|^go: download go\S+ .*toolchain not available",
    "javac": r"release version \d+ not supported|invalid (target|source) release: \d|invalid flag: --release",
}
_NOT_FOUND = re.compile(
    r"(?<![\w./+-])([\w.+-]+)(?:: (?:command )?not found|: No such file or directory|' file not found"
    r"|\": executable file not)|linker `(\w+)` not found",
    re.IGNORECASE,
)


def says_disk_is_full(output: str) -> bool:
    return bool(_FULL_DISK.search(output))


def not_found(output: str) -> list[str]:
    """The commands and headers that a shell or a compiler says it could not find."""
    return list(dict.fromkeys(one or other for one, other in _NOT_FOUND.findall(output)))[:20]


def machines_fault(source: Source, output: str, *, offline: bool) -> MissingToolchainError | None:
    """What the machine lacked, if the output of a failed build shows that."""
    output = "\n".join(line[:1000] for line in output.split("\n"))
    if missing := [name for name in not_found(output) if toolchain_of(name) and is_missing(name)]:
        return lacking(source, missing)
    for command, pattern in _TOO_OLD.items():
        if found := re.search(pattern, output, re.MULTILINE):
            return MissingToolchainError(
                f"{source.name} needs another version of {command} than this machine has: "
                f"{_line(found)} {advice_for(command)}"
            )
    if found := _NO_NETWORK.search(output) or (_NOT_AT_HAND.search(output) if offline else None):
        cure = (
            "Build it once without --offline."
            if offline
            else "Check the network, the mirror and proxy settings, and the addresses that the bot names."
        )
        return MissingToolchainError(f"{source.name} could not fetch what it needs: {_line(found)} {cure}")
    return None


def _line(found: re.Match[str]) -> str:
    text = found.string
    line = text[text.rfind("\n", 0, found.end() - 1) + 1 :].partition("\n")[0]
    return f'its build said "{line.strip()[:400]}".'
