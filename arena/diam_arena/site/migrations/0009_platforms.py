import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("site", "0008_grades"),
    ]

    operations = [
        migrations.CreateModel(
            name="SpentNonce",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("nonce", models.TextField(unique=True)),
                ("spent_at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="CourseLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issuer", models.TextField()),
                ("client_id", models.TextField()),
                ("deployment_id", models.TextField()),
                ("context_id", models.TextField()),
                ("title", models.TextField(blank=True)),
                ("memberships_url", models.TextField(blank=True)),
                ("line_items_url", models.TextField(blank=True)),
                ("members_until", models.BigIntegerField(default=0)),
                ("scopes", models.JSONField(default=list)),
                (
                    "course",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="link", to="site.course"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AssignmentLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("resource_link_id", models.TextField(blank=True)),
                ("title", models.TextField(blank=True)),
                ("named", models.TextField(blank=True)),
                ("line_item_url", models.TextField(blank=True)),
                (
                    "coursework",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="site.coursework",
                    ),
                ),
                (
                    "course_link",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="site.courselink",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MemberLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.TextField()),
                (
                    "role",
                    models.CharField(
                        choices=[("student", "Student"), ("assistant", "Assistant"), ("teacher", "Teacher")],
                        default="student",
                        max_length=16,
                    ),
                ),
                ("known_as", models.TextField(blank=True)),
                ("name", models.TextField(blank=True)),
                ("email", models.TextField(blank=True)),
                (
                    "course_link",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="people",
                        to="site.courselink",
                    ),
                ),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="link", to="site.member"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AccountLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issuer", models.TextField()),
                ("subject", models.TextField()),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="platform_links",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("issuer", "subject"), name="one_account_for_a_subject")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="courselink",
            constraint=models.UniqueConstraint(
                fields=("issuer", "client_id", "deployment_id", "context_id"), name="one_course_for_a_context"
            ),
        ),
        migrations.AddConstraint(
            model_name="assignmentlink",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resource_link_id", ""), _negated=True),
                fields=("course_link", "resource_link_id"),
                name="one_assignment_for_a_link",
            ),
        ),
        migrations.AddConstraint(
            model_name="memberlink",
            constraint=models.UniqueConstraint(
                fields=("course_link", "subject"), name="one_member_for_a_subject"
            ),
        ),
    ]
