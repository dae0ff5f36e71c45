"""What a user can see of the arena. A release is recorded with these functions, and later code is held to it.

They use public names only, so that no move within the source touches them.
"""

import csv
import inspect
import json
import re
import tarfile
from contextlib import contextmanager
from pathlib import Path

import diam_arena
import diam_protocol
from diam_arena import learning
from diam_protocol import encoding, messages
from tests.released.served import API, Visitor, served, unanswered_address
from tests.support import ARENA, arena, games, table

RELEASE = Path(__file__).with_name("release-2")
EVENTS = {
    **{
        name: ["league", f"{name}.toml"]
        for name in ("swiss", "knockout", "ladder", "mixed", "teams", "gauntlet")
    },
    "match": [
        *("match", "greedy", "random", "--sprt", "0", "400", "--openings", "2"),
        *("--seed", "7", "--move-time", "60s", "--start-time", "60s"),
    ],
}
"""Each is played into the folder of its name. The knockout is seeded by the Swiss."""
GRADING = ["--assignment", "assignment.toml", "--gradebook", "worksheet.csv", "--out", "grades"]


def recorded(name):
    return json.loads((RELEASE / f"{name}.json").read_text("utf-8"))


def unpack(name, folder):
    with tarfile.open(RELEASE / f"{name}.tar.xz") as archive:
        # Debian 12's Python has no filters yet, and later ones warn unless one is chosen.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder


def differences(old, new, place=""):
    """List what `new` lacks or has changed of `old`. A mapping may have gained keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        found = [f"{place}/{key} is gone" for key in old if key not in new]
        pairs = [(old[key], new[key], f"{place}/{key}") for key in old if key in new]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        found, pairs = [], [(each, new[at], f"{place}/{at}") for at, each in enumerate(old)]
    else:
        return [] if old == new else [f"{place} was {old!r}, and is {new!r}"]
    return found + [difference for pair in pairs for difference in differences(*pair)]


def commands():
    return re.findall(r"^  ([a-z]+) ", arena("--help").stdout.partition("Commands:")[2], re.MULTILINE)


def flags(command):
    """Map each flag in a command's help to whether it takes a value."""
    text = arena(*command.split(), "--help").stdout.partition("Options:")[2]
    lines = re.findall(r"^  (-[\w-]+(?:(?:, | / )-[\w-]+)*)( \S)?", text, re.MULTILINE)
    return {flag: bool(value) for names, value in lines for flag in re.split(", | / ", names)}


def parameters(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def python_names():
    """Map each public function, class, method and constant to its parameters, if it has any."""
    found = {}
    for module in (diam_arena, learning, diam_protocol, encoding, messages):
        own = [name for name, value in vars(module).items() if _is_defined_in(module, name, value)]
        for name in getattr(module, "__all__", own):
            value = getattr(module, name)
            # Users are given a Results, and never make one.
            is_called = inspect.isfunction(value) or name in ("Entrant", "Position")
            found[f"{module.__name__}.{name}"] = parameters(value) if is_called else None
            if inspect.isclass(value) and module is not messages:
                for part in (part for part in dir(value) if not part.startswith("_")):
                    member = getattr(value, part)
                    if inspect.isfunction(member) or inspect.ismethod(member):
                        found[f"{module.__name__}.{name}.{part}"] = parameters(member)
                    elif isinstance(member, property):
                        found[f"{module.__name__}.{name}.{part}"] = None
    return found


def _is_defined_in(module, name, value):
    return not name.startswith("_") and (
        name.isupper() or getattr(value, "__module__", "") == module.__name__
    )


def fields(value, place=""):
    """Gather the path of every key in some JSON."""
    if isinstance(value, dict):
        inner = (fields(each, f"{place}{key}.") for key, each in value.items())
        return {place + key for key in value}.union(*inner)
    return set().union(*(fields(each, place) for each in value)) if isinstance(value, list) else set()


def columns(folder):
    """Map each CSV file of a folder to its headings."""
    found = {}
    for path in sorted(folder.glob("*.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            found[path.name] = next(csv.reader(file))
    return found


def play(event, folder):
    """Play one of `EVENTS`, and give its games, its table and the names in all that it writes."""
    printed = json.loads(arena(*EVENTS[event], "--out", event, "--json", cwd=folder).stdout)
    played = games(folder / event)
    names = {f"--json {name}" for name in fields(printed)} | {f"game {name}" for name in fields(played)}
    names |= {f"{file} {name}" for file, headings in columns(folder / event).items() for name in headings}
    return {
        "games": {game["id"]: " ".join(map(str, game["seats"] + game["seeds"])) for game in played},
        "table": [f"{row['rank']} {row['bot']} {row['points']}" for row in printed["standings"]],
        "names": sorted(names),
    }


def printed_names(command, folder):
    text = arena(*command.split(), cwd=folder).stdout
    return next(csv.reader(text.splitlines())) if "--csv" in command else sorted(fields(json.loads(text)))


def finished_games(folder):
    """List when each game of a results folder's latest run ended, which shows any that is played again."""
    return sorted(f"{game.id} {game.played_at}" for game in diam_arena.open_results(folder).games())


def graded(folder):
    """Give what must stay of a grading folder. The wording of reasons may change."""
    words = ("reason", "attention")
    every_game = json.loads(arena("games", folder, "--all", "--json").stdout)
    return {
        "grades": {
            row["id"]: {name: cell for name, cell in row.items() if name not in words}
            for row in table(folder / "grades.csv")
        },
        "gradebook": {
            row["Identifier"]: row["Grade"] for row in table(folder / "gradebook-filled.csv") if row["Grade"]
        },
        "changes": table(folder / "changes.csv"),
        "overrides": (folder / "overrides.toml").read_text("utf-8"),
        "games": sorted(f"{game['id']} {game['played_at']}" for game in every_game),
        "league": finished_games(folder / "league"),
    }


def api_facts(visitor):
    """List each route of the API, with what it takes, needs and gives."""
    document = visitor.api("/openapi.json")

    def shape(schema, place):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        if "type" in schema:
            yield from (f"{place}: {each}" for each in schema.get("enum", [schema["type"]]))
        for each in schema.get("anyOf", []) + schema.get("allOf", []):
            yield from shape(each, place)
        if "items" in schema:
            yield from shape(schema["items"], f"{place}[]")
        for name, each in schema.get("properties", {}).items():
            yield from shape(each, f"{place}.{name}")
        if " takes " in place:
            yield from (f"{place}.{name} is required" for name in schema.get("required", []))

    def facts(operation, route):
        for each in operation.get("parameters", []):
            if each["in"] == "query":
                yield from shape(each["schema"], f"{route} takes ?{each['name']}")
                yield from [f"{route} takes ?{each['name']} is required"] * each["required"]
        for kind, body in operation.get("requestBody", {}).get("content", {}).items():
            yield from shape(body["schema"], f"{route} takes {kind} ")
        for status, answer in operation["responses"].items():
            if str(status).startswith("2") or str(status) == "404":
                for body in answer.get("content", {}).values():
                    yield from shape(body.get("schema", {"type": "file"}), f"{route} gives {status} ")

    return {
        f"{method.upper()} {path.removeprefix(API)}": sorted({each.strip() for each in facts(operation, "")})
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    }


@contextmanager
def served_at_rest(folder, command=ARENA):
    """Serve a site that plays nothing, so that its tables stand still. It also gets an OpenID provider."""
    settings = folder / "site.toml"
    written = settings.read_text("utf-8")
    with unanswered_address() as address:
        provider = f'name = "Campus"\nserver_url = "http://{address}"\nclient_id = "a"\nclient_secret = "b"\n'
        paused = written.replace('keep_free = "10MB"', 'keep_free = "999999999GB"')
        settings.write_text(f"{paused}\n[openid]\n{provider}", "utf-8")
        try:
            with served(folder, command) as (url, _):
                yield url
        finally:
            settings.write_text(written, "utf-8")


def people_of(organiser, slug):
    text = organiser.get(f"/c/{slug}/manage/people.csv").content.decode("utf-8-sig")
    return list(csv.DictReader(text.replace(organiser.url, "").splitlines()))


def answer(visitor, route):
    """Give a route's JSON without `detail`, whose wording may change."""
    return {name: value for name, value in visitor.api(route).items() if name != "detail"}


def answers_now(url, released):
    """Ask each recorded question again, with the token that the release gave."""
    return {
        name: {route: answer(Visitor(url, released["tokens"].get(name)), route) for route in routes}
        for name, routes in released["answers"].items()
    }


def lost_pages(organiser, released):
    """Map each page that no longer answers to its status. A page may now lead on to another."""
    now = {page: organiser.get(page, allow_redirects=released[page] == 200) for page in released}
    return {
        page: answer.status_code
        for page, answer in now.items()
        if answer.status_code not in (200, released[page]) or (answer.history and "/login/" in answer.url)
    }
