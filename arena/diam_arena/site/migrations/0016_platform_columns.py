from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("site", "0015_discarded_files"),
    ]

    operations = [
        migrations.RenameModel("Outbox", "SendingState"),
        migrations.AlterField(
            "sendingstate",
            "course_link",
            models.OneToOneField("site.courselink", models.CASCADE, related_name="sending_state"),
        ),
        migrations.AddField("sendingstate", "emptied", models.JSONField(default=dict)),
        migrations.AddField("assignmentlink", "column_name", models.TextField(blank=True)),
        migrations.AddField("assignmentlink", "is_in_doubt", models.BooleanField(default=False)),
        migrations.AddField("assignmentlink", "is_confirmed", models.BooleanField(default=False)),
        migrations.AddField("grade", "revised_at", models.DateTimeField(null=True)),
        migrations.AddField(
            "member",
            "given_role",
            models.CharField(
                blank=True,
                choices=[("student", "Student"), ("assistant", "Assistant"), ("teacher", "Teacher")],
                max_length=16,
            ),
        ),
    ]
