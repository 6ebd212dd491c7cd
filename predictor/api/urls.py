from django.urls import URLPattern, path

from . import assessments, fhir, files, follow_up, patients, schema, tokens, trained_models, training, worklist

ROOT = "api/v1/"
CALLS = (
    ("assessments/", assessments.Assessments, "assessments"),
    ("assessments/<uuid:assessment_id>/", assessments.OneAssessment, "assessment"),
    ("assessments/<uuid:assessment_id>/chart.svg", assessments.Chart, "chart"),
    ("assessments/<uuid:assessment_id>/in-error/", assessments.InError, "in_error"),
    ("assessments/<uuid:assessment_id>/fhir/", fhir.AsBundle, "bundle"),
    ("fhir/", fhir.Bundles, "bundles"),
    ("clinics/", patients.Clinics, "clinics"),
    ("patients/", patients.Patients, "patients"),
    ("patients/<uuid:patient_id>/", patients.OnePatient, "patient"),
    ("patients/<uuid:patient_id>/export.zip", patients.EverythingHeld, "export_patient"),
    ("patients/<uuid:patient_id>/merge/", patients.Merging, "merge"),
    ("patients/<uuid:patient_id>/calls/", follow_up.Calls, "calls"),
    ("patients/<uuid:patient_id>/notes/", follow_up.Notes, "notes"),
    ("patients/<uuid:patient_id>/acknowledge/", follow_up.Acknowledge, "acknowledge"),
    ("patients/<uuid:patient_id>/diagnosis/", follow_up.Diagnose, "diagnose"),
    ("entries/<uuid:entry_id>/undo/", follow_up.Undo, "undo"),
    ("worklist/", worklist.Worklist, "worklist"),
    ("worklist/export.<kind:kind>", files.Export, "export"),
    ("imports/", files.Imports, "imports"),
    ("imports/template.<kind:kind>", files.Template, "template"),
    ("imports/<uuid:import_id>/", files.OneImport, "import"),
    ("imports/<uuid:import_id>/start/", files.Start, "start_import"),
    ("imports/<uuid:import_id>/cancel/", files.Cancel, "cancel_import"),
    ("imports/<uuid:import_id>/rejected.<kind:kind>", files.Rejected, "rejected_rows"),
    ("token/", tokens.Token, "token"),
    ("training-runs/", training.Runs, "runs"),
    ("training-runs/<uuid:run_id>/", training.OneRun, "run"),
    ("training-runs/<uuid:run_id>/cancel/", training.Cancel, "cancel"),
    ("training-data/", training.Data, "training_data"),
    ("training-uploads/", training.Uploads, "uploads"),
    ("training-uploads/<uuid:upload_id>/", training.OneUpload, "upload"),
    ("models/", trained_models.Models, "models"),
    ("models/monitor/", trained_models.Monitor, "monitor"),
    ("models/<uuid:model_id>/", trained_models.OneModel, "model"),
    ("models/<uuid:model_id>/activate/", trained_models.Activate, "activate"),
    ("models/<uuid:model_id>/compare/", trained_models.Compare, "compare"),
    ("models/<uuid:model_id>/file/", trained_models.File, "model_file"),
)


def patterns() -> list[URLPattern]:
    return [
        path(f"{ROOT}docs/", schema.docs, name="api_docs"),
        path(f"{ROOT}schema/", schema.schema, name="api_schema"),
        *(path(ROOT + route, call.as_view(), name=f"api_{name}") for route, call, name in CALLS),
    ]
