from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("site", "0016_platform_columns")]

    operations = [
        migrations.AddField(
            model_name="entrant", name="is_name_fixed", field=models.BooleanField(default=False)
        ),
    ]
