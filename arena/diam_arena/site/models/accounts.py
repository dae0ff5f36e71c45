"""Who can sign in. The web process writes these."""

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


class Account(AbstractUser):
    is_organiser = models.BooleanField(default=False)


class ApiToken(models.Model):
    """Deleting it revokes it."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens")
    sha256 = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
