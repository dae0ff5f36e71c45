"""Accounts, and the secrets that open them. The web process writes these."""

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

STAND_IN = "(erased)"
"""The account that bears the deeds of all who are erased. Nobody can sign up with its name, or open it."""


class Account(AbstractUser):
    is_organiser = models.BooleanField(default=False)

    @property
    def is_in_use(self) -> bool:
        """Whether someone signs in to this account, unlike one that `admin` made only for a token."""
        return bool(self.last_login) or self.has_usable_password()


class ApiToken(models.Model):
    """The hash of a token with which a program acts for an account. Deleting the row revokes it."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens")
    sha256 = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)


class OneTimeLink(models.Model):
    """The hash of a link that lets its holder choose a password. It is deleted once it has."""

    account = models.ForeignKey(Account, models.CASCADE, null=True, related_name="links")
    """The account that the link opens, or None for the link that makes the first organiser."""
    sha256 = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
