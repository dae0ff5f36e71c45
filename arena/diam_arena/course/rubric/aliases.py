"""The names under which students see one another."""

from hashlib import blake2b

_COLOURS = (
    "Amber Azure Cobalt Copper Coral Crimson Golden Indigo Ivory Jade Lilac Olive Ruby Sage Silver Teal"
)
_ANIMALS = "Badger Crane Falcon Gecko Hare Heron Ibis Lynx Marten Newt Orca Otter Puffin Raven Stoat Wren"


def derived(seed: int, text: str) -> int:
    """Derive a number from the seed, a different one for each `text`."""
    return int.from_bytes(blake2b(f"{seed}|{text}".encode(errors="replace"), digest_size=7).digest())


def alias(seed: int, key: str) -> str:
    """Return a student's alias. It is the same in every run, and nobody can work it out without the seed."""
    number = derived(seed, f"alias|{key}")
    return (
        f"{_COLOURS.split()[number % 16]} {_ANIMALS.split()[number // 16 % 16]} {number // 256 % 900 + 100}"
    )
