"""The bubblewrap sandbox: nothing is visible inside it but what is listed here."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from glob import glob
from pathlib import Path
from typing import Any

from diam_arena.errors import MachineError
from diam_arena.system import LINUX_FACILITIES, old_bubblewrap, seccomp
from diam_arena.system.process_tree import ProcessTree
from diam_arena.system.processes import launch
from diam_arena.system.shortages import shortage

BOT_FOLDER = "/bot"
SCRATCH = "/tmp"
SCRATCH_BYTES = 64 << 20
MOST_THREADS = 512
QUIET = "quiet"
"""A mode like `auto` that says nothing, for bots that are the arena's own."""

_KEY_LIST = "/proc/keys"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# /etc also holds passwords and tokens, so only what runtimes read is shown.
_ETC = ("alternatives", "ld.so.cache", "localtime", "java*", "mono", "php", "perl", "R", "ssl/openssl.cnf")


@dataclass(frozen=True)
class Sandbox:
    """A bubblewrap that works on this machine, and what it must hide."""

    bwrap: str
    hidden: tuple[Path, ...] = ()
    """The paths that are kept out of sight even inside something that is shown, like /usr/src/app."""
    is_old: bool = False
    """Whether bubblewrap is older than 0.8."""
    limits_scratch: bool = True

    def launch(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        *,
        folder: Path,
        visible: Iterable[Path] = (),
        mounts: Sequence[str] = (),
        building: bool = False,
        network: bool = False,
        pass_fds: Sequence[int] = (),
        **popen: Any,
    ) -> ProcessTree:
        """Start `command` in `folder`, which it sees as /bot. Raises OSError.

        `visible` paths are read-only at their own place, and `mounts` are further bwrap arguments.
        A build may write to its folder, and has a milder filter and more scratch space.
        """
        starter, scratch = self._scratch(SCRATCH_BYTES * (8 if building else 1))
        arguments = [
            *(*starter, "--unshare-all", "--unshare-user", "--die-with-parent"),
            *([] if self.is_old else ["--disable-userns"]),
            *(["--share-net"] if network else []),
            *("--cap-drop", "ALL", "--hostname", "diam", "--proc", "/proc", "--dev", "/dev"),
            *(["--ro-bind", os.devnull, _KEY_LIST] if os.path.exists(_KEY_LIST) else []),
            *scratch,
            *self._view(visible),
            *("--bind" if building else "--ro-bind", str(folder), BOT_FOLDER, "--chdir", BOT_FOLDER),
            *mounts,
            *("--remount-ro", "/dev", "--remount-ro", "/"),
        ]
        rules = seccomp.program(building=building)
        if self.is_old:
            rules = old_bubblewrap.without_user_namespaces(rules)
        reading, writing = os.pipe()
        try:
            if rules:
                os.write(writing, rules)
                arguments += ["--seccomp", str(reading)]
                pass_fds = [*pass_fds, reading]
            os.close(writing)
            return launch([*arguments, "--", *_thread_limit(), *command], env, pass_fds=pass_fds, **popen)
        finally:
            os.close(reading)

    def _scratch(self, size: int) -> tuple[list[str], list[str]]:
        """The words that start bubblewrap, and its arguments for the two folders that a bot can write to."""
        if self.is_old and self.limits_scratch:
            first, second = old_bubblewrap.SCRATCH_MOUNTS
            mounts = ["--bind", first, SCRATCH, "--bind", second, "/dev/shm"]
            return old_bubblewrap.with_sized_scratch(self.bwrap, size), mounts
        limit = ["--size", str(size)] if self.limits_scratch else []
        return [self.bwrap], [*limit, "--tmpfs", SCRATCH, *limit, "--tmpfs", "/dev/shm"]

    def _view(self, visible: Iterable[Path]) -> list[str]:
        """Return bubblewrap's arguments for what is shown and what is hidden.

        Outer paths come first, so that the innermost rule for a path is the one that holds.
        """
        system = [*map(Path, _SYSTEM), *(Path(path) for name in _ETC for path in glob(f"/etc/{name}"))]
        rules = dict.fromkeys(self.hidden, False) | dict.fromkeys([*system, *visible], True)
        # This is keyed by parts, since making each path's parents would slow every start of a bot.
        applied: dict[tuple[str, ...], bool] = {}
        arguments: list[str] = []
        masks: list[str] = []
        for path in sorted(rules, key=lambda path: len(path.parts)):
            parents = (path.parts[:depth] for depth in range(len(path.parts) - 1, 0, -1))
            shown_now = next((applied[parent] for parent in parents if parent in applied), False)
            if rules[path] == shown_now or not path.exists():
                continue
            applied[path.parts] = rules[path]
            if rules[path] and path.is_symlink() and (path.is_file() or str(path) in _SYSTEM):
                arguments += ["--symlink", os.readlink(path), str(path)]
            elif rules[path]:
                arguments += ["--ro-bind", str(path), str(path)]
            elif path.is_dir():
                arguments += ["--tmpfs", str(path)]
                masks += ["--remount-ro", str(path)]
            else:
                arguments += ["--ro-bind", os.devnull, str(path)]
        return arguments + masks

    def trouble(self, folder: Path, visible: Iterable[Path] = ()) -> str | None:
        """Why even a program that does nothing fails in this sandbox, or None."""
        try:
            tree = self.launch(
                ["true"], {"PATH": os.defpath}, folder=folder, visible=visible, stderr=subprocess.PIPE
            )
        except OSError as error:
            return str(error)
        said = tree.root.communicate()[1].decode(errors="replace").strip()
        return (said or f"bwrap exited with status {tree.root.returncode}") if tree.root.returncode else None


def most_threads() -> int:
    """Return MOST_THREADS, or the user's hard limit if that is lower, since nothing can raise it."""
    if sys.platform == "win32":
        return MOST_THREADS
    import resource

    hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    return MOST_THREADS if hard == resource.RLIM_INFINITY else min(hard, MOST_THREADS)


def _thread_limit() -> list[str]:
    """Return the words that limit a command's threads, where that can be done.

    Before Linux 5.14 this limit counts all of a user's processes, not those of the sandbox.
    """
    version = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    limiter = shutil.which("prlimit", path=os.defpath)
    return [limiter, f"--nproc={most_threads()}", "--"] if limiter and version >= (5, 14) else []


def choose_sandbox(mode: str, hidden: Iterable[Path], notify: Callable[[str], None]) -> Sandbox | None:
    """The sandbox for `--sandbox mode`. Without one, `on` raises MachineError and `auto` says so."""
    if mode == "off":
        return None
    if not LINUX_FACILITIES:
        problem = "it needs Linux. On Windows, WSL 2 provides one"
    elif not (bwrap := shutil.which("bwrap")):
        problem = f"bubblewrap is not installed. Install it: {_install_command()}"
    else:
        sandbox, said = _best_working(Sandbox(bwrap))
        if not said:
            for weakness in () if mode == QUIET else _weaknesses(sandbox):
                notify(weakness)
            places = {Path(os.path.expanduser("~")), *hidden}
            return replace(sandbox, hidden=tuple(sorted({path.resolve() for path in places} - {Path("/")})))
        # A shortage may pass, and is no reason to run bots with all the user's rights.
        if lack := shortage():
            raise MachineError("The sandbox cannot start.", lack)
        problem = f"{said.rstrip('.')}. {_cure(said, bwrap)}"
    if mode == "on":
        raise MachineError(
            f"The sandbox cannot run: {problem}.", "Or, if you trust the bots, use --sandbox off."
        )
    if mode != QUIET:
        notify(f"Bots run without a sandbox, with all your rights: {problem}.")
    return None


def _best_working(sandbox: Sandbox) -> tuple[Sandbox, str | None]:
    """The strongest form of the sandbox that runs here, or the last one tried and its trouble."""
    said = sandbox.trouble(Path("/usr"))
    if said and "Unknown option" in said:
        sandbox = replace(sandbox, is_old=True)
        if (said := sandbox.trouble(Path("/usr"))) and not shortage():
            sandbox = replace(sandbox, limits_scratch=False)
            said = sandbox.trouble(Path("/usr"))
    return sandbox, said


def _weaknesses(sandbox: Sandbox) -> Iterator[str]:
    gaps = [] if sandbox.limits_scratch else [f"puts no limit on what a bot writes to {SCRATCH} and /dev/shm"]
    if sandbox.is_old and not old_bubblewrap.can_filter():
        gaps.append("lets a bot make user namespaces")
    if gaps:
        yield f"This sandbox {', and '.join(gaps)}. For that guard, install bubblewrap 0.8 or later."
    if not seccomp.can_filter():
        yield "On this processor the sandbox filters no system calls, so a bot can read your keyrings."


def _install_command() -> str:
    managers = {"apt": "apt install", "dnf": "dnf install", "pacman": "pacman -S", "zypper": "zypper install"}
    found = next((command for name, command in managers.items() if shutil.which(name)), "apt install")
    return f"sudo {found} bubblewrap"


def _cure(said: str, bwrap: str) -> str:
    if "Unknown option" in said:
        return "Install bubblewrap 0.6 or later"
    if Path("/.dockerenv").exists() or Path("/run/.containerenv").exists():
        return (
            "Start this container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
            "--security-opt systempaths=unconfined"
        )
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restriction.exists() and restriction.read_text().strip() == "1":
        # A profile frees bubblewrap alone. Both cures are files, so that they outlast a reboot.
        program = os.path.realpath(bwrap)
        profile = f"abi <abi/4.0>, profile diam-bwrap {program} flags=(unconfined) {{ userns, }}"
        return (
            f"Allow bubblewrap its user namespaces: echo '{profile}' | sudo tee /etc/apparmor.d/diam-bwrap "
            "&& sudo apparmor_parser -r /etc/apparmor.d/diam-bwrap"
        )
    return (
        "Allow user namespaces: echo user.max_user_namespaces=15000 | "
        "sudo tee /etc/sysctl.d/60-diam-arena.conf && sudo sysctl --system"
    )
