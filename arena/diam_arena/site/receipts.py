"""What the site remembers of each request that changed something. repeats.py says what for."""

import base64
import pickle
import zlib
from datetime import timedelta
from typing import NamedTuple

from cryptography.fernet import Fernet
from django.db import models
from django.http import HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from diam_arena.site.accounts.models import Account
from diam_arena.site.action_log import OrganiserAction

KEPT_FOR = timedelta(days=30)
_MOST_KEPT = 200_000
PAGE_KEPT_FOR = timedelta(minutes=10)
"""How long a form's answer can be had again. It may show a token, so that is not long."""


def digest(*parts: object) -> str:
    return salted_hmac("receipt", repr(parts), algorithm="sha256").hexdigest()


class Answer(NamedTuple):
    response: HttpResponseBase
    notes: list[tuple[int, str]]
    """The level and text of each message for the page that the response leads to."""
    session: str | None
    """The session that the request began, if it signed someone in."""


class Receipt(models.Model):
    key = models.CharField(max_length=64, db_index=True)
    """The digest of what makes a second request the same one."""
    content = models.CharField(max_length=64)
    """The digest of a program's token and what it asked. A form has none."""
    page = models.CharField(max_length=64)
    """The digest of the page that sent the form."""
    subject = models.CharField(max_length=64, db_index=True)
    """The digest of what the request was about. It is empty if a route of the API did not say."""
    state = models.CharField(max_length=64)
    """The digest of what a request of the API acted on, as it left it. Few routes have one."""
    account = models.ForeignKey(Account, models.CASCADE, null=True, related_name="+")
    action = models.ForeignKey(OrganiserAction, models.SET_NULL, null=True, related_name="+")
    """The last line that the request wrote in the log."""
    at = models.DateTimeField(default=timezone.now, db_index=True)
    sealed = models.BinaryField(null=True)
    """The answer, encrypted with a secret that only the request's sender has."""
    sealed_until = models.DateTimeField(null=True, db_index=True)

    def seal(self, secret: str, answer: Answer, lasting: timedelta) -> None:
        self.sealed = _cipher(secret).encrypt(zlib.compress(pickle.dumps(answer)))
        self.sealed_until = timezone.now() + lasting

    def opened(self, secret: str) -> Answer | None:
        if self.sealed is None or self.sealed_until is None or self.sealed_until <= timezone.now():
            return None
        # The cipher proves that this site wrote the pickle.
        answer: Answer = pickle.loads(zlib.decompress(_cipher(secret).decrypt(bytes(self.sealed))))
        return answer


def _cipher(secret: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("answer", secret, algorithm="sha256").digest()))


def latest_receipt() -> int:
    return Receipt.objects.order_by("-id").values_list("id", flat=True).first() or 0


def forget_old_receipts() -> None:
    now = timezone.now()
    Receipt.objects.filter(at__lt=now - KEPT_FOR).delete()
    Receipt.objects.filter(id__lte=latest_receipt() - _MOST_KEPT).delete()
    Receipt.objects.filter(sealed_until__lte=now).update(sealed=None, sealed_until=None)
