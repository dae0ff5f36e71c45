from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("site", "0014_libraries"),
    ]

    operations = [
        migrations.CreateModel(
            name="DiscardedFile",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
            ],
        ),
    ]
