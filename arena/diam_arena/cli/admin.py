"""diam-arena admin"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from diam_arena.cli._console import notify
from diam_arena.cli._server import require_server, site_at
from diam_arena.errors import InputError
from diam_arena.text import one_line, suggest

_ERASING = ("erase-account", "erase-competition", "erase-course")
_ACTIONS = ("token", "promote", "reset", "backup", "restore", *_ERASING)


def command(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The folder that holds the site.")],
    action: Annotated[str, typer.Argument(metavar="ACTION", help=f"One of: {', '.join(_ACTIONS)}.")],
    target: Annotated[
        str, typer.Argument(metavar="USER|FILE|SLUG", help="An account's name, a backup, or a short name.")
    ],
    organiser: Annotated[
        bool, typer.Option("--organiser", help="With token: make the new account an organiser.")
    ] = False,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="PUBLIC", help="With reset: the site's address, for the link."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking first.")] = False,
) -> None:
    """Look after a site. All but restore work while it is served.

    \b
    Examples:
      diam-arena admin site token ann --organiser  print a new API token; the account is made if need be
      diam-arena admin site promote bo             make bo, who has signed up, an organiser
      diam-arena admin site reset ann              print a link with which ann sets a new password
      diam-arena admin site backup monday.zip      save the whole site in one file
      diam-arena admin site restore monday.zip     put it back
      diam-arena admin site erase-account ann      erase ann, with all her code, logs and grades
      diam-arena admin site erase-competition cup  erase a competition, or one assignment of a course
      diam-arena admin site erase-course ai-2026   erase a course, with its assignments and its people
    """
    if action not in _ACTIONS:
        raise InputError(f'Unknown action "{one_line(action, 40)}".', suggest(action, _ACTIONS))
    for flag, is_given, own in (("--organiser", organiser, "token"), ("--url", url, "reset")):
        if is_given and action != own:
            raise InputError(f"{flag} goes only with {own}.", "Leave it out.")
    if yes and action not in _ERASING:
        raise InputError("--yes goes only with erasing.", "Leave it out.")
    site = site_at(folder)
    if action in ("backup", "restore"):
        from diam_arena.site.backup import back_up, restore
        from diam_arena.site.erasure import notes

        file = Path(target).expanduser()
        if action == "backup":
            back_up(site, file)
            notes.note(site, "backups", str(file.resolve()))
            notify(f"The site is saved in {file}. Keep it private: it holds secrets, and everyone's source.")
        else:
            replaced = restore(site, file)
            notify(f"{site.path} is restored." + (f" What it held is in {replaced}." if replaced else ""))
            if notes.noted(site, "erased"):
                notify(
                    "Whatever was erased after that backup is back. Erase it again under Organise, Erasures."
                )
        return
    require_server("diam-arena admin")
    is_new = not site.database.exists()
    if is_new and action != "token":
        raise InputError(f"{site.path} holds no site.", "Give the folder that `diam-arena serve` was given.")
    from diam_arena.site.opening import administered

    with administered(site, notify, url):
        from diam_arena.site.accounts.rules import new_token, promote, reset_link

        if is_new:
            notify(f"{site.path} held no site, so a new one was made there.")
        if action == "token":
            print(new_token(target, organiser, notify))
        elif action in _ERASING:
            from diam_arena.site.erasure.command import erase

            erase(site, action, target, (lambda _: None) if yes else _ask, notify)
        elif action == "promote":
            print(promote(target))
        else:
            print(reset_link(target))
            if not url:
                notify("The link has the default address. If the site has another, give that as --url.")


def _ask(question: str) -> None:
    notify(f"{question} Type yes to go ahead.")
    if not sys.stdin or sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("Nothing was erased.", "Answer yes, or give --yes.")
