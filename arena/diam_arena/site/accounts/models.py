"""Who can sign in. The web process writes these."""

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


class Account(AbstractUser):
    is_organiser = models.BooleanField(default=False)

    @property
    def is_in_use(self) -> bool:
        """Whether someone signs in to it, unlike an account that `admin` made only for a token."""
        return bool(self.last_login) or self.has_usable_password()


class ApiToken(models.Model):
    """Deleting it revokes it."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens")
    sha256 = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)


class OneTimeLink(models.Model):
    """It lets its holder choose a password, and is deleted once it has."""

    account = models.ForeignKey(Account, models.CASCADE, null=True, related_name="links")
    """None for the link that makes the first organiser."""
    sha256 = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
