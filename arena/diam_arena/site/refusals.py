"""What the site says when it will not do something. Each message names the cause and the cure."""

from typing import TypeVar

from django.db.models import Model, QuerySet

from diam_arena.errors import InputError

M = TypeVar("M", bound=Model)


class Refusal(InputError):
    http_status = 400
    title = "That cannot be done"
    retry_after: int | None = None
    """How many seconds to wait before trying again."""
    typed = ""
    """Words that the visitor wrote, which are shown to them so that they are not lost."""


class NotSignedIn(Refusal):
    http_status = 401
    title = "Sign in first"


class Forbidden(Refusal):
    http_status = 403
    title = "That is not open to you"


class Missing(Refusal):
    """A refusal that says the same of what is hidden as of what does not exist."""

    http_status = 404
    title = "Nothing here"

    def __init__(
        self, what: str = "page", cure: str = "Check the address, or sign in if it is for members."
    ) -> None:
        super().__init__(f"There is no such {what}.", cure)


class Dropped(Refusal):
    http_status = 404
    title = "You are no longer a member"

    def __init__(self, place: str) -> None:
        super().__init__(f"You are no longer in {place}.", "Ask a teacher or an organiser to bring you back.")


class Conflict(Refusal):
    http_status = 409


class TooLarge(Refusal):
    http_status = 413
    title = "That is too large"


class TooOften(Refusal):
    http_status = 429
    title = "Not so fast"

    def __init__(self, cause: str, cure: str, retry_after: int) -> None:
        super().__init__(cause, cure)
        self.retry_after = retry_after


class DiskFull(Refusal):
    http_status = 507
    title = "The server's disk is full"

    def __init__(self) -> None:
        super().__init__(
            "The server's disk is full or failing, so this was not saved. Nothing earlier is lost.",
            "Tell an organiser, and try again once they have freed some space.",
        )


def required(rows: QuerySet[M], missing: Missing, **wanted: object) -> M:
    """Return the first of `rows` that has the `wanted` fields, or raise `missing`."""
    if (found := rows.filter(**wanted).first()) is None:
        raise missing
    return found
