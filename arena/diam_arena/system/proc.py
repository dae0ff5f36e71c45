"""Reads Linux's /proc, where a file may vanish with its process at any moment."""

import errno
import os

_CHUNK = 1 << 16


def read(path: str) -> bytes:
    """The file's contents, or nothing if its process has gone."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError as error:
        # That would pass for a bot with no processes and no memory.
        if error.errno in (errno.EMFILE, errno.ENFILE):
            raise
        return b""
    try:
        data = b""
        while chunk := os.read(descriptor, _CHUNK):
            data += chunk
        return data
    except OSError:
        return b""
    finally:
        os.close(descriptor)


def numbers_in(folder: str) -> list[int]:
    """The threads or descriptors that a folder lists."""
    try:
        return list(map(int, os.listdir(folder)))
    except OSError:
        return []


def stat(folder: str) -> list[bytes]:
    """The fields of a process's or a thread's `stat`, from the one after its name."""
    return read(f"{folder}/stat").rpartition(b")")[2].split()


def size(text: bytes, label: bytes) -> int:
    """The bytes that a line like `VmHWM: 12 kB` gives, or 0."""
    rest = text.partition(b"\n" + label)[2]
    return int(rest.split(None, 1)[0]) * 1024 if rest else 0
