import uuid
from typing import Any

import django.utils.timezone
from django.db import migrations, models

from predictor.models.audit import kind_of


def fill_in_the_trail(apps: Any, schema_editor: Any) -> None:
    """Gives each earlier audit entry its kind and its patient, in one pass."""
    entries = apps.get_model("predictor", "AuditEntry").objects.using(schema_editor.connection.alias)
    kinds = [
        models.When(action=action, then=models.Value(kind_of(action).value))
        for action in entries.values_list("action", flat=True).distinct()
    ]
    owners = [models.When(subject_type="Patient", then="subject_id")]
    for table in ("Assessment", "Entry"):
        subject = apps.get_model("predictor", table).objects.filter(pk=models.OuterRef("subject_id"))
        owners.append(models.When(subject_type=table, then=models.Subquery(subject.values("patient"))))
    entries.update(
        kind=models.Case(*kinds, default="kind"), patient_id=models.Case(*owners, output_field=models.UUIDField())
    )


class Migration(migrations.Migration):
    dependencies = [
        ("predictor", "0005_imports"),
    ]

    operations = [
        migrations.CreateModel(
            name="Allowance",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("used", models.PositiveIntegerField()),
                ("until", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("queue", models.CharField(max_length=10)),
                ("machine", models.CharField(max_length=255)),
                ("process", models.PositiveIntegerField()),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["queue", "created_at"],
            },
        ),
        migrations.AddField(
            model_name="auditentry",
            name="patient_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="user",
            name="signed_out_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="auditentry", name="at", field=models.DateTimeField(default=django.utils.timezone.now)
        ),
        migrations.AlterField(model_name="auditentry", name="subject_id", field=models.UUIDField()),
        migrations.AddField(
            model_name="auditentry",
            name="kind",
            field=models.CharField(
                choices=[
                    ("viewed", "Viewed"),
                    ("changed", "Changed"),
                    ("exported", "Exported"),
                    ("erased", "Erased"),
                    ("sign-in", "Sign-in and passwords"),
                ],
                default="changed",
                max_length=8,
            ),
        ),
        migrations.RunPython(fill_in_the_trail, migrations.RunPython.noop),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["kind", "at"], name="audit_kind"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("patient_id__isnull", False)), fields=["patient_id"], name="audit_patient"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["user_id", "kind", "at"], name="audit_user"),
        ),
    ]
