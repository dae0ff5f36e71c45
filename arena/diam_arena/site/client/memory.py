"""What this user's commands remember: the tokens, whose site each is, and where each bot was sent."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import platformdirs
from pydantic import BaseModel

from diam_arena.files import replacing

TOKEN_VARIABLE = "DIAM_API_TOKEN"
_MOST_TARGETS = 200


class Target(BaseModel):
    """A competition that the user has named."""

    bot: str
    """The path of the bot that was sent there, or nothing if the user only looked."""
    origin: str
    competition: str
    known: list[str] = []
    """The user's competitions on that site at the time, so that a new one is noticed."""


class _Memory(BaseModel):
    sites_of_token: dict[str, list[str]] = {}
    """The sites that have accepted a token from the variable, by the token's hash."""
    targets: list[Target] = []


def _folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or platformdirs.user_config_dir(), "diam-arena")


def sites_file() -> Path:
    return _folder() / "sites.json"


def saved_tokens() -> dict[str, str]:
    """Return the tokens that were saved, by site."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((_folder() / "tokens.json").read_text("utf-8")))
    return {}


def save_token(origin: str, token: str) -> Path:
    path, text = _folder() / "tokens.json", json.dumps(saved_tokens() | {origin: token}, indent=2)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
    return path


def _read() -> _Memory:
    with suppress(OSError, ValueError):
        return _Memory.model_validate(json.loads(sites_file().read_bytes()))
    return _Memory()


def _hash(token: str) -> str:
    return sha256(os.fsencode(token)).hexdigest()


def sites_of(token: str) -> set[str]:
    """Return the sites that a token is known to be for."""
    saved = {origin for origin, each in saved_tokens().items() if each == token}
    return saved.union(_read().sites_of_token.get(_hash(token), ()))


def targets() -> list[Target]:
    """Return the competitions that were named, the latest last."""
    return _read().targets


def remember(token: str, target: Target) -> None:
    """Note a target, and that its site has accepted `token`. Raises OSError or MachineError."""
    memory = _read()
    if token:
        memory.sites_of_token[_hash(token)] = sorted(sites_of(token) | {target.origin})
    same = (target.bot, target.origin, target.competition)
    others = [each for each in memory.targets if (each.bot, each.origin, each.competition) != same]
    memory.targets = [*others, target][-_MOST_TARGETS:]
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(sites_file()) as file:
        json.dump(memory.model_dump(), file, indent=2)
