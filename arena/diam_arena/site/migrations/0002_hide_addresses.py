"""Renames each entrant that was named after an account whose name is an e-mail address."""

from itertools import count
from typing import Any

from django.db import migrations


def hide_addresses(apps: Any, _: object) -> None:
    entrants = apps.get_model("site", "Entrant").objects
    accounts = set(apps.get_model("site", "Account").objects.values_list("username", flat=True))
    for entrant in list(entrants.filter(name__contains="@")):
        # A number follows the account's name if that was taken.
        if entrant.name.partition(" ")[0] in accounts:
            rivals = entrants.filter(competition_id=entrant.competition_id)
            names = (f"Entrant {number}" for number in count(entrant.id))
            entrant.name = next(name for name in names if not rivals.filter(name__iexact=name).exists())
            entrant.save(update_fields=["name"])


class Migration(migrations.Migration):
    dependencies = [("site", "0001_initial")]

    operations = [migrations.RunPython(hide_addresses, migrations.RunPython.noop)]
