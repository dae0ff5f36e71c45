"""Numbers each entrant's versions from 1, in the order in which they came."""

from typing import Any

from django.db import migrations, models
from django.db.models import Count, OuterRef, Subquery


def number_versions(apps: Any, _: Any) -> None:
    versions = apps.get_model("site", "Version").objects
    so_far = versions.filter(entrant=OuterRef("entrant"), id__lte=OuterRef("id")).values("entrant")
    versions.update(number=Subquery(so_far.annotate(count=Count("id")).values("count")))


class Migration(migrations.Migration):
    dependencies = [("site", "0009_platforms")]

    operations = [
        migrations.AddField("version", "number", models.PositiveIntegerField(default=0)),
        migrations.RunPython(number_versions, migrations.RunPython.noop),
        migrations.AddConstraint(
            "version", models.UniqueConstraint(fields=["entrant", "number"], name="one_version_for_a_number")
        ),
    ]
