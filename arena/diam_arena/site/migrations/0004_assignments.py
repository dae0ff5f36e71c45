"""Gives assignments their seeds, private files, extensions and chosen hand-ins."""

import tomllib
from typing import Any

import django.db.models.deletion
import tomli_w
from django.db import migrations, models
from django.utils import timezone

from diam_arena.course.kit import new_seed


def complete_assignments(apps: Any, _: object) -> None:
    """Give each assignment a seed of its own, and write down the zone that its deadline was read in."""
    for coursework in apps.get_model("site", "Coursework").objects.all():
        table = {"time_zone": coursework.competition.time_zone, **tomllib.loads(coursework.text)}
        coursework.text, coursework.seed = tomli_w.dumps(table), new_seed()
        coursework.save()


class Migration(migrations.Migration):
    dependencies = [
        ("site", "0003_communities"),
    ]

    operations = [
        migrations.AddField(
            model_name="course",
            name="ends_on",
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="coursework",
            name="copied_from",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="copies",
                to="site.coursework",
            ),
        ),
        migrations.AddField(
            model_name="coursework",
            name="removed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="coursework",
            name="seed",
            field=models.BigIntegerField(default=new_seed),
        ),
        migrations.CreateModel(
            name="Pick",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=timezone.now)),
                ("deadline", models.DateTimeField(null=True)),
                (
                    "entrant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="picks", to="site.entrant"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        null=True,
                        related_name="picks",
                        to="site.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Extension",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("until", models.DateTimeField()),
                ("reason", models.CharField(blank=True, max_length=500)),
                (
                    "coursework",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="extensions",
                        to="site.coursework",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="extensions",
                        to="site.member",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("coursework", "member"), name="one_extension_for_a_member"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="PrivateFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rung", models.CharField(blank=True, max_length=500)),
                ("file_name", models.CharField(max_length=255)),
                ("sha256", models.CharField(max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("passed", "Passed"), ("failed", "Failed")],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("entry", models.TextField(blank=True)),
                (
                    "coursework",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="private_files",
                        to="site.coursework",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("coursework", "rung"), name="one_file_for_a_rung")
                ],
            },
        ),
        migrations.RunPython(complete_assignments),
    ]
