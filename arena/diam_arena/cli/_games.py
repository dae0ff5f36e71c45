"""Opens games wherever they are: in a results folder, in a file, or on a site."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from diam_arena.cli._console import notify

if TYPE_CHECKING:
    from diam_arena.report.game_lists import Asked, Listing
    from diam_arena.report.replay import Replay


def is_on_a_site(place: str) -> bool:
    return place.strip().lower().startswith(("http://", "https://", "site:"))


def listed(place: str, asked: "Asked", most: int) -> AbstractContextManager["Listing"]:
    if is_on_a_site(place):
        from diam_arena.site.client.games import SiteGames

        return nullcontext(SiteGames(place, notify).listing(asked, most))
    from diam_arena.report.game_lists import folder_listing

    return folder_listing(Path(place).expanduser(), asked, most)


def one_game(place: str, prefix: str | None, bot: Path | None = None, *, for_page: bool = False) -> "Replay":
    """Return the game whose id starts with `prefix`. For `site:`, a `bot` leads to its own competition."""
    if is_on_a_site(place):
        from diam_arena.site.client.games import SiteGames

        return SiteGames(place, notify, bot).replay(prefix)
    from diam_arena.report.replay import load_replay

    path = Path(place).expanduser()
    # A page's commands may be pasted in any folder.
    return load_replay(path.absolute() if for_page else path, prefix)
