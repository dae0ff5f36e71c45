"""Adds what says whether a rank is settled. The runner fills it in when it next rates the ladder."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("site", "0005_receipts")]

    operations = [
        migrations.AddField("versionrating", "error", models.FloatField(default=0)),
        migrations.AddField("versionrating", "leads", models.IntegerField(null=True)),
    ]
