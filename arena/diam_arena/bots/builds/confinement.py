"""Keeps a bot from the arena's code, or to the SDK and a list of packages, wherever it is built and run.

With a list, the bot gets a Python of its own: an empty virtual environment, in which an import hook finds
the allowed packages where they are installed. Nothing is copied, so their libraries and compiled files still
work. Without a list, it keeps the arena's Python, which is told at start-up that the arena is not there.
Either stops every ordinary import. Against a bot that goes looking for the files, the sandbox hides them.
"""

import hashlib
import os
import re
import shutil
import site
import sys
import sysconfig
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path

from diam_arena.bots.builds.program import Program
from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_arena.bots.source import ATTACHED, Confinement, Source
from diam_arena.errors import MachineError
from diam_arena.files import replacing
from diam_arena.settings import Settings
from diam_arena.system.folders import cache_folder, locked
from diam_arena.system.ownership import as_user, hand_over
from diam_arena.system.python import folders_of, import_path
from diam_arena.system.sandbox import QUIET

ARENA_PACKAGES = ("diam_arena", "diam_sample_bots")
_SYSTEM_PREFIXES = (Path("/usr"), Path("/usr/local"))
_SDK = ("diam_protocol", "zmq", "msgpack")
_SDK_DISTRIBUTIONS = ("pyzmq", "msgpack")
_HOOK = """\
import atexit
import gc
import sys
from importlib.machinery import PathFinder

FOLDERS = {folders!a}


class Allowed:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return PathFinder.find_spec(name, [FOLDERS[name]]) if name in FOLDERS else None


sys.meta_path.append(Allowed)
# Collecting every object at exit takes a fifth of a quick bot's time, where each game has a new process.
atexit.register(gc.freeze)
"""
_WITHOUT_ARENA = f"""\
import os
import sys

sys.modules.update(dict.fromkeys({ARENA_PACKAGES!a}))

# This Python may have a sitecustomize of its own.
sys.path.remove(os.path.dirname(__file__))
del sys.modules["sitecustomize"]
import sitecustomize
"""


def is_installed(package: str) -> bool:
    """Whether the arena's Python has the distribution that pip knows by this name."""
    return _distribution(package) is not None


def require_packages(packages: Iterable[str]) -> None:
    """Raise MachineError unless the arena's Python has all these packages."""
    if missing := [name for name in packages if not is_installed(name)]:
        raise MachineError(
            f"Bots are allowed to use {', '.join(missing)}, which this Python lacks.",
            f"Run: {sys.executable} -m pip install {' '.join(missing)}",
        )


def confined(source: Source, settings: Settings) -> Source:
    """An entrant as the settings allow it. Built-in bots are exempt, and attached ones are out of reach."""
    if not settings.hides_arena or source.confinement or _needs_no_guard(source):
        return source
    confinement = Confinement(settings.packages or (), all_but_arena=settings.packages is None)
    return replace(source, confinement=confinement)


def quiet_if_trusted(settings: Settings, sources: Iterable[Source]) -> Settings:
    """Return `settings` without the warning about a missing sandbox, if all bots are the arena's."""
    is_quiet = settings.sandbox == "auto" and all(map(_needs_no_guard, sources))
    return replace(settings, sandbox=QUIET) if is_quiet else settings


def _needs_no_guard(source: Source) -> bool:
    is_built_in = source.origin is None and source.folder == BUILTIN_FOLDER
    return is_built_in or source.recipe.transport == ATTACHED


def is_kept_to_a_list(program: Program) -> bool:
    """Whether `program` has only listed packages, so that asking for another cannot help it."""
    return {*_installed_places()} <= {*program.hidden}


def confine(program: Program, confinement: Confinement) -> Program:
    """Return `program`, or a build described as one, as it runs within `confinement`. Raises MachineError."""
    try:
        if confinement.all_but_arena:
            return _without_arena(program)
        allowed = _allowed(confinement.packages)
        environment = _environment(allowed, confinement.user)
        scripts = _place("scripts", environment)
        python = str(scripts / f"python{sysconfig.get_config_var('EXE') or ''}")
        path = program.env.get("PATH") or os.environ.get("PATH", os.defpath)
        # The environment has its own copy of these, and each path that is shown slows the start.
        needed = [place for place in allowed if place.suffix != ".dist-info"]
        program = replace(
            _hiding(program, _installed_places(), [environment, *needed]),
            command=tuple(word.replace(sys.executable, python) for word in program.command),
            env=program.env | {"PYTHONPATH": "", "PATH": f"{scripts}{os.pathsep}{path}"},
        )
        return program if confinement.user is None else _as_user(program, environment, confinement.user)
    except OSError as error:
        raise MachineError(
            f"Cannot prepare a Python for {program.name}: {error}.", "Free some space."
        ) from None


def _hiding(program: Program, secrets: Collection[Path], needed: Iterable[Path]) -> Program:
    shown = [place for place in program.visible if place.resolve() not in secrets]
    # A toolchain or the system may have another Python, with an arena of its own.
    others = [copy for place in (*shown, *_SYSTEM_PREFIXES) for copy in _arenas_under(place)]
    hidden = (*program.hidden, *secrets, *_other_ways_to(secrets, shown), *others)
    return replace(program, visible=(*shown, *needed), hidden=hidden)


def _without_arena(program: Program) -> Program:
    folder = cache_folder() / "pythons" / hashlib.sha256(_WITHOUT_ARENA.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / "lock", wait=True):
        if not (folder / "sitecustomize.py").exists():
            with replacing(folder / "sitecustomize.py") as file:
                file.write(_WITHOUT_ARENA)
    path = os.pathsep.join(filter(None, [str(folder), program.env.get("PYTHONPATH", import_path())]))
    return replace(_hiding(program, _arena_places(), [folder]), env=program.env | {"PYTHONPATH": path})


def _as_user(program: Program, environment: Path, user: int) -> Program:
    prefix, top = as_user(user), cache_folder()
    home = top / "homes" / str(user)
    home.mkdir(parents=True, exist_ok=True)
    env = program.env | {"HOME": str(home), "TMPDIR": str(home)}
    for folder in (program.folder, environment, home):
        hand_over(folder, user, top)
    # The arena's ipc sockets lie in folders that only its own user can enter.
    transport = "tcp" if program.transport == "ipc" else program.transport
    return replace(program, command=(*prefix, *program.command), env=env, transport=transport)


def _distribution(name: str) -> metadata.Distribution | None:
    try:
        return metadata.distribution(name)
    except (metadata.PackageNotFoundError, ValueError):
        return None


@cache
def _allowed(packages: tuple[str, ...]) -> tuple[Path, ...]:
    """The top files and folders of the SDK, of `packages` and of what they depend on."""
    require_packages(packages)
    places = folders_of(_SDK)
    wanted = [*_SDK_DISTRIBUTIONS, *packages]
    for name in wanted:
        if distribution := _distribution(name):
            # Debian's packages list no files, only their modules.
            tops = {file.parts[0] for file in distribution.files or ()}
            tops.update((distribution.read_text("top_level.txt") or "").split())
            tops -= {"..", "__pycache__", *ARENA_PACKAGES}
            places += [Path(str(distribution.locate_file(top))) for top in tops]
            needs = (need for need in distribution.requires or () if "extra" not in need.partition(";")[2])
            wanted += sorted({re.split(r"[^\w.-]", need)[0] for need in needs} - {*wanted})
    return tuple(sorted({place for place in places if place.exists()}))


@cache
def _installed_places() -> tuple[Path, ...]:
    """Where this Python keeps packages, and where the arena is if that is elsewhere."""
    return _real_folders([*_sites(), *_arena_places()])


@cache
def _arena_places() -> tuple[Path, ...]:
    """Every copy of the arena that this Python has. The books are inside it, and its cache is never shown."""
    used = folders_of(ARENA_PACKAGES)
    # An editable install runs from a checkout, whose history holds the solver too.
    checkouts = [top for folder in used for top in folder.parents[1:2] if (top / "pyproject.toml").is_file()]
    return _real_folders([*used, *checkouts, *(each / name for each in _sites() for name in ARENA_PACKAGES)])


@cache
def _arenas_under(place: Path) -> tuple[Path, ...]:
    """Find the copies of the arena under `place`, which is a Python's prefix or its lib folder."""
    sites = [*place.glob("lib*/python*/*-packages"), *place.glob("python*/*-packages")]
    return tuple(each / name for each in sites for name in ARENA_PACKAGES if (each / name).is_dir())


def _sites() -> list[Path]:
    return [*map(Path, site.getsitepackages([sys.prefix, sys.base_prefix])), Path(site.getusersitepackages())]


def _real_folders(places: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(place.resolve() for place in places if place.is_dir()))


def _other_ways_to(secrets: Iterable[Path], shown: Iterable[Path]) -> list[Path]:
    """List the further paths by which `secrets` could be reached.

    A link that is shown, such as an environment's lib64, shows what it leads to a second time.
    """
    links = [(place, place.resolve()) for place in shown]
    return [
        link / secret.relative_to(real)
        for secret in secrets
        for link, real in links
        if link != real and secret.is_relative_to(real)
    ]


def _place(kind: str, environment: Path) -> Path:
    return Path(sysconfig.get_path(kind, "venv", dict.fromkeys(("base", "platbase"), str(environment))))


def _environment(allowed: tuple[Path, ...], user: int | None) -> Path:
    modules = (place for place in allowed if place.suffix in ("", ".py", ".so", ".pyd"))
    hook = _HOOK.format(folders={place.name.partition(".")[0]: str(place.parent) for place in modules})
    key = hashlib.sha256(ascii((sys.executable, sys.version, allowed, hook, user)).encode()).hexdigest()
    home = cache_folder() / "pythons" / key[:16]
    environment, stamp = home / "python", home / "stamp"
    home.mkdir(parents=True, exist_ok=True)
    with locked(home / "lock", wait=True):
        if not stamp.exists():
            import venv

            venv.create(environment, clear=True, symlinks=os.path.islink(sys.executable))
            packages = _place("purelib", environment)
            (packages / "_allowed.py").write_text(hook)
            (packages / "_allowed.pth").write_text("import _allowed\n")
            # Some packages look their own version up as they are imported.
            for place in allowed:
                if place.suffix == ".dist-info":
                    with suppress(FileExistsError):
                        shutil.copytree(place, packages / place.name)
            stamp.touch()
    return environment
