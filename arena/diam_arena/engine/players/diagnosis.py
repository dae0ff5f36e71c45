"""Adds to a forfeit what the bot's own output and files say about it."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from diam_arena.bots.builds.program import Program
from diam_arena.game import cures
from diam_arena.game.player import Forfeit
from diam_arena.game.records import Diagnosis
from diam_arena.system.processes import describe_exit, ended_itself, used_a_bad_address
from diam_protocol._for_arena import TEXT_BYTES

if TYPE_CHECKING:
    from diam_arena.bots.faults import Output, OwnFiles

_JSON_HELLO = re.compile(r'\s*\{.*"type": ?"hello".*\}$')
_BY_HAND = "This is a Diam bot: the arena starts it"
_FIXED_HEAP = re.compile(r"(-Xmx)\d+[mg]|(--max-old-space-size=)\d+", re.IGNORECASE)
# What a detail adds: a seat, a ply and the log's heading.
_FRAMING_BYTES = 50


def diagnosed(forfeit: Forfeit, log: str, program: Program, *, log_bytes: int | None = None) -> Forfeit:
    """Add its diagnosis to the forfeit of a process, or of a `program` that has a `failure`.

    Unless `log_bytes` says otherwise, as much of the log is kept as leaves the detail within its limit.
    """
    from diam_arena.bots.builds.confinement import is_kept_to_a_list
    from diam_arena.bots.faults import Output, OwnFiles, diagnose_command

    if program.diagnosis:
        return forfeit.explained(program.diagnosis)
    own = OwnFiles(program.folder, program.command, program.neighbours, is_kept_to_a_list(program))
    output = Output(log, own)
    if forfeit.seen == "no_start":
        found = diagnose_command(own, forfeit.diagnosis)
    else:
        found = _wrong_transport(forfeit, output, own, program) or _by_reason(forfeit, output, own, program)
    if found.cure == cures.MEMORY:
        found = replace(found, cure=f"{found.cure} {_heap_cure(program)}".rstrip())
    found = replace(found, log="")
    if log_bytes is None:
        log_bytes = TEXT_BYTES - _FRAMING_BYTES - len(forfeit.explained(found).detail(program.name).encode())
    return forfeit.explained(replace(found, log=output.excerpt(log_bytes)))


def _wrong_transport(
    forfeit: Forfeit, output: "Output", own: "OwnFiles", program: Program
) -> Diagnosis | None:
    if forfeit.awaited != "hello":
        return None
    if program.transport == "stdio":
        is_lost = forfeit.seen == "crash" and own.mentions("diam_protocol", "DIAM_ENDPOINT")
        if is_lost and any(line.startswith(_BY_HAND) or "DIAM_ENDPOINT" in line for line in output.lines):
            return Diagnosis("found no socket to connect to", cure=cures.USE_SOCKET)
    elif forfeit.seen != "protocol_error" and any(map(_JSON_HELLO.match, output.lines[:50])):
        return Diagnosis(
            "wrote its hello on stdout, while the arena waited on a socket", cure=cures.USE_STDIO
        )
    return None


def _by_reason(forfeit: Forfeit, output: "Output", own: "OwnFiles", program: Program) -> Diagnosis:
    if forfeit.seen == "crash":
        return _crash(forfeit, output, own)
    if forfeit.seen == "timeout" and forfeit.awaited == "hello" and not own.mentions("diam_protocol"):
        if program.transport == "stdio" and not any(map(own.is_starters, own.names[:50])):
            return replace(forfeit.diagnosis, cure=cures.SAY_HELLO_ON_STDOUT)
        if not own.mentions("DIAM_TOKEN"):
            return replace(forfeit.diagnosis, cure=cures.SAY_HELLO)
    return forfeit.diagnosis


def _crash(forfeit: Forfeit, output: "Output", own: "OwnFiles") -> Diagnosis:
    if (status := forfeit.status) is None:
        return forfeit.diagnosis
    ending = describe_exit(status)
    if used_a_bad_address(status):
        return Diagnosis(ending, cure=cures.BAD_ADDRESS)
    if status != 0 and ended_itself(status) and (found := output.crash(at_start=forfeit.awaited == "hello")):
        return found
    if status == 0 and forfeit.awaited == "hello":
        is_python = any(name.endswith(".py") for name in own.run) and not own.mentions("DIAM_TOKEN")
        cure = cures.CALL_RUN if is_python else ""
        return output.crash() or Diagnosis("ended without saying hello", cure=cure)
    if status == 0:
        return Diagnosis(ending, cure=cures.STAY_IN_LOOP)
    # Programs say why they give up, as `sys.exit("why")` does, and exit with 1, or 2 for a bad argument.
    if status in (1, 2) and (words := output.last_words()):
        return Diagnosis(f'{ending} after printing "{words}"')
    return Diagnosis(ending)


def _heap_cure(program: Program) -> str:
    for found in filter(None, map(_FIXED_HEAP.fullmatch, program.command)):
        return cures.FIXED_HEAP.format("-Xmx{heap_mb}m" if found[1] else f"{found[2]}{{heap_mb}}")
    return ""
