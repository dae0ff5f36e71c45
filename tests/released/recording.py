"""Writes a release's fixtures, with the arena that is installed. README.md says how to run it."""

import hashlib
import json
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import diam_arena
from tests.released import observing
from tests.released.observing import EVENTS, GRADING, RELEASE
from tests.released.served import PASSWORD, Visitor, served
from tests.support import arena, wait_until

INPUTS = RELEASE / "inputs"
PRINTING = [
    "games gauntlet --json",
    "games gauntlet --csv",
    "games gauntlet --moves --json",
    "games gauntlet --moves --csv",
    "check own --json --move-time 60s --start-time 60s",
    "analyse --moves O@a --depth 2 --json",
    "analyse swiss --depth 3 --json",
]
COMPETITION = {
    "team_size": 2,
    "time_zone": "Europe/Paris",
    "players": 2,
    "book": "standard",
    "max_plies": 60,
    "move_time": "60s",
    "start_time": "60s",
    "memory": "512MB",
    "house_bots": "greedy",
    "anchor": "greedy",
}
PAGES = """
    / /health /api /api/v1/openapi.json /play /learn /account /account/tokens/1/revoke
    /accounts/login/ /accounts/logout/ /accounts/signup/ /accounts/inactive/ /accounts/password/change/
    /accounts/password/set/ /accounts/oidc/signup/ /accounts/oidc/cancelled/ /accounts/oidc/sso/login/
    /accounts/oidc/sso/login/callback/ {invitation}
    /organise/ /organise/new /organise/log /organise/accounts /organise/accounts/2 /organise/accounts/2/reset
    {cup}/ {cup}/entrants/{entrant} {cup}/rules {cup}/rules.md {cup}/starters/python.zip
    {cup}/games {cup}/games/{game} {cup}/games/{game}/file
    {cup}/matches {match} {match_game} {match_game}/file
    {cup}/mine {cup}/mine/upload {cup}/mine/rename {cup}/mine/withdraw {cup}/mine/leave {cup}/mine/visitors
    {cup}/versions/{version} {cup}/versions/{version}/play
    {cup}/manage/settings {cup}/manage/people {cup}/manage/people.csv {cup}/manage/people/1/remove
    {cup}/manage/roster {cup}/manage/invitation {cup}/manage/entrants/{entrant}/disqualify
    {cup}/manage/retries {cup}/manage/rounds {cup}/manage/pages.zip
    {cup}/rounds {round} {round}/games {round}/games/{round_game} {round}/games/{round_game}/file
    {round}/cancel {round}/count {round}/without/{version} {round}/retry
    {final}/show {final}/programme {final}/reveal
    {cup}/play
    /c/hw3/assignment/ /c/hw3/assignment/board.svg /c/hw3/kit.zip
    /c/hw3/versions/{scored}/feedback /c/hw3/versions/{scored}/feedback.zip
    /c/hw3/manage/course /c/hw3/manage/course/remove /c/hw3/manage/submissions.zip
"""


def bot(choice, first=""):
    return f"from diam_protocol import run\n{first}\nrun(lambda turn: {choice})\n"


def slow_bot(choice):
    """Make a bot that takes its time, so that the ladders stay small."""
    return bot(f"time.sleep(0.05) or {choice}", "import time\nprint('A made-up log.')")


def save(name, data):
    text = json.dumps(data, indent=1, ensure_ascii=False)
    (RELEASE / f"{name}.json").write_text(f"{text}\n", "utf-8")


def pack(name, folder):
    def without_owner(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(RELEASE / f"{name}.tar.xz", "w:xz") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name, filter=without_owner)


def record_names():
    flags = {command: observing.flags(command) for command in ["", *observing.commands()]}
    save("names", {"flags": flags, "python": observing.python_names()})


def record_leagues(folder):
    shutil.copytree(INPUTS / "leagues", folder)
    events = {event: observing.play(event, folder) for event in EVENTS}
    pack("leagues", folder)
    printed = {command: observing.printed_names(command, folder) for command in PRINTING}
    save("leagues", {"events": events, "printed": printed})


def record_grading(folder):
    shutil.copytree(INPUTS / "grading", folder)
    first, random = bot("turn.legal_moves[0]"), bot("turn.random.choice(turn.legal_moves)")
    downloads = {
        "class.zip": {
            "Ann_7001": {"bot.py": random},
            "Bo_7002": {"first.py": first, "second.py": bot("max(turn.legal_moves)")},
            "Cy_7003": {"bot.py": bot("None", "raise SystemExit(1)")},
            "Ed_7005": {"report.pdf": "%PDF-1.4\n"},
        },
        "late.zip": {"Zoë_7004": {"bot.py": first}},
    }
    for name, students in downloads.items():
        with zipfile.ZipFile(folder / name, "w") as archive:
            for student, files in students.items():
                for file, text in files.items():
                    archive.writestr(f"Made-up {student}_assignsubmission_file/{file}", text)
    arena("grade", "class.zip", *GRADING, cwd=folder)
    (folder / "overrides.toml").replace(folder / "grades/overrides.toml")
    arena("grade", "class.zip", "late.zip", *GRADING, cwd=folder)
    # It only repeats feedback/, and would triple the fixture's size.
    (folder / "grades/feedback-moodle.zip").unlink()
    pack("grading", folder)
    save(
        "grading",
        {"kept": observing.graded(folder / "grades"), "columns": observing.columns(folder / "grades")},
    )


def record_site(folder):
    site = folder / "site"
    site.mkdir(parents=True)
    shutil.copy(INPUTS / "site/site.toml", site)
    with served(site) as (url, said):
        people = make_people(url, re.search(r"/welcome/\S+", said)[0])
        tokens = {name: arena("admin", site, "token", name).stdout.strip() for name in people}
        programs = {name: Visitor(url, token) for name, token in tokens.items()}
        places, sources = fill(people, programs)
    site.with_suffix(".log").unlink()
    arena("admin", site, "backup", folder / "backup.zip")
    pack("site", folder)
    stores = sorted(path.parent for path in site.glob("competitions/*/*/league.sqlite"))
    with observing.served_at_rest(site) as url:
        olga, pages = Visitor(url).sign_in("olga"), PAGES.format(**places).split()
        recording = {
            "tokens": tokens,
            "sources": sources,
            "pages": {page: olga.get(page, allow_redirects=False).status_code for page in pages},
            "people": {slug: observing.people_of(olga, slug) for slug in ("cup", "hw3")},
            "api": observing.api_facts(olga),
            "answers": answers(url, tokens, places, sources),
            "games": {each.relative_to(site).as_posix(): observing.finished_games(each) for each in stores},
        }
    migration = next(Path(diam_arena.__file__).parent.rglob("0001_initial.py"))
    save("site", recording | {"migration": hashlib.sha256(migration.read_bytes()).hexdigest()})


def make_people(url, welcome):
    people = {name: Visitor(url) for name in ("olga", "ann", "zoe")}
    for name, person in people.items():
        page = welcome if name == "olga" else "/accounts/signup/"
        person.submit(page, username=name, password1=PASSWORD, password2=PASSWORD)
    return people


def fill(people, programs):
    """Hold a competition and a course. Returns what `PAGES` needs, and each upload's source."""
    olga, ann, zoe = people.values()
    olga.submit(
        "/organise/new", slug="cup", title="Made-up cup", admission="open", is_public=1, **COMPETITION
    )
    olga.submit("/organise/new", slug="hw3", title="Made-up course", admission="roster", **COMPETITION)
    for page, name in ("roster", "roster.csv"), ("course", "assignment.toml"):
        file = name, (INPUTS / "site" / name).read_bytes()
        olga.submit(f"/c/hw3/manage/{page}", "/c/hw3/manage/people", {"file": file})
    links = [row["link"] for row in observing.people_of(olga, "hw3")]
    ann.submit(links[0])
    zoe.submit(links[1])
    random, first = slow_bot("turn.random.choice(turn.legal_moves)"), slow_bot("turn.legal_moves[0]")
    broken = bot("None", "raise SystemExit(1)")
    uploads = [("cup", "ann", random), ("cup", "zoe", first), ("cup", "zoe", broken)]
    uploads += [("hw3", "ann", first), ("hw3", "ann", random), ("hw3", "zoe", broken)]
    sources = {programs[name].upload(slug, source)["id"]: source for slug, name, source in uploads}

    def finished(number):
        return programs["olga"].api(f"/competitions/cup/rounds/{number}")["status"] == "finished"

    olga.submit("/c/cup/manage/rounds", format="round-robin", openings=1)
    wait_until(lambda: finished(1), every=0.5)
    final = {"top": 2, "qualifier": 1, "openings": 1, "has_house_bots": 1}
    olga.submit("/c/cup/manage/rounds", final=1, **{f"final-{name}": value for name, value in final.items()})
    wait_until(lambda: finished(2), every=0.5)
    programs["olga"].api("/competitions/cup/rounds", json={"format": "swiss", "cut_off": "2099-03-22T18:00"})
    entrants = re.findall(r"/c/cup/entrants/(\d+)", olga.get("/c/cup/").text)
    match = ann.submit("/c/cup/matches", "/c/cup/mine", rival="greedy").url.removeprefix(ann.url)
    match_game = wait_until(lambda: re.search(rf"{match}/games/\w+", ann.get(match).text), every=0.5)[0]
    places = {
        "cup": "/c/cup",
        "round": "/c/cup/rounds/1",
        "final": "/c/cup/rounds/2",
        "entrant": entrants[0],
        "version": min(sources),
        "scored": sorted(sources)[-2],
        "match": match,
        "match_game": match_game,
        "invitation": links[2],
        "game": ann.api("/competitions/cup/games?entrant=ann")["items"][-1]["id"],
        "round_game": ann.api("/competitions/cup/rounds/1/games?entrant=ann")["items"][-1]["id"],
    }
    return places, sources


def answers(url, tokens, places, sources):
    """Give the API's answers to each caller, by route."""
    cup = "/competitions/cup"
    routes = {
        "nobody": ["/competitions", f"{cup}/rounds/2", f"{cup}/rounds/2/games"],
        "ann": [
            *(f"/competitions/{slug}/standings" for slug in ("main", "cup", "hw3")),
            *(f"{cup}/{part}" for part in ("rounds", "rounds/1", "rounds/1/games", "rounds/3", "season")),
            *(f"{cup}/games/{places['game']}{part}" for part in ("", "/logs")),
            f"{cup}/rounds/1/games/{places['round_game']}/logs",
            "/competitions",
        ],
        "olga": [f"{cup}/rounds/2", *(f"/versions/{number}" for number in sources)],
    }
    return {
        name: {route: observing.answer(Visitor(url, tokens.get(name)), route) for route in own}
        for name, own in routes.items()
    }


if __name__ == "__main__":
    work = Path(sys.argv[1]).absolute()
    record_names()
    record_leagues(work / "leagues")
    record_grading(work / "grading")
    record_site(work / "site")
