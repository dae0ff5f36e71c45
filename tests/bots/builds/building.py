"""What the tests of builds share."""

import json
from contextlib import ExitStack
from dataclasses import replace

from diam_arena.bots.builds.builder import Builder
from diam_arena.bots.builds.manifests import FORMATS
from diam_arena.bots.finding import find_source
from diam_arena.engine.players.launch import bot_environment
from diam_arena.system.folders import cache_folder
from diam_arena.system.launching import start
from diam_arena.system.sandbox import SCRATCH, choose_sandbox
from tests.support import need_sandbox, write

STARTERS_ONLY = dict.fromkeys(FORMATS, ())


def bot(folder, files=None, **manifest):
    """A bot's folder. Its manifest differs from every other's, so that it is never found in the cache."""
    lines = [f"{key} = {json.dumps(value)}" for key, value in ({"run": ["true"]} | manifest).items()]
    write(folder / "bot.toml", "\n".join([f"# {folder}", *lines]))
    for name, text in (files or {}).items():
        write(folder / name, text)
    return folder


def shell(script):
    return ["sh", "-c", script]


def script(path, text):
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return path


class Site:
    """A Builder that keeps its notes."""

    def __init__(self, sandboxed=True, **options):
        if sandboxed:
            need_sandbox()
        self.notes = []
        self.sandbox = choose_sandbox("on" if sandboxed else "off", [cache_folder()], self.notes.append)
        self.builder = Builder(self.sandbox, self.notes.append, **options)

    def prepare(self, folder):
        return self.builder.prepare(find_source(folder))

    def built(self, folder):
        program = self.prepare(folder)
        assert program.failure is None, program.failure
        return program

    def made(self, folder, name="out"):
        """The text of a file that the build wrote."""
        return (self.built(folder).folder / name).read_text()

    def printed(self, folder):
        return self.run(self.built(folder))

    def run(self, program):
        """What the bot prints when it is run as in a game."""
        with ExitStack() as resources:
            running = start(replace(program, env=bot_environment(program, SCRATCH)), self.sandbox, resources)
            running.watch(lambda: None, 1)
            return running.log.text()

    @property
    def builds(self):
        return sum(note.startswith("Building ") for note in self.notes)
