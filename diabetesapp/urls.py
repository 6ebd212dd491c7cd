"""Every URL. A view needs a login unless it is marked `login_not_required`."""

from allauth.account import views as account
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, register_converter
from django.urls.converters import StringConverter

from predictor.api import urls as api
from predictor.exchange.writing import TYPES
from predictor.views import (
    administration,
    alerts,
    audit,
    entering,
    files,
    first_run,
    follow_up,
    language,
    model_card,
    outages,
    own_account,
    patient_form,
    patient_result,
    people,
    printouts,
    programme,
    record,
    rights,
    sharing,
    staff_accounts,
    status,
    tokens,
    trained_models,
    training,
    waiting_room,
    worklist,
)


class Spreadsheet(StringConverter):
    regex = "|".join(TYPES)


register_converter(Spreadsheet, "kind")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(f"/{api.ROOT}"):
        return JsonResponse({"detail": f"There is no such call. /{api.ROOT}docs/ lists them."}, status=404)
    return language.not_found(request, exception)


handler404, handler500 = not_found, language.server_error
handler429 = outages.too_many_tries  # allauth looks for it here

urlpatterns = [
    # Patients
    path("check/<slug:code>/", patient_form.phone_form, name="phone_form"),
    path("me/<uuid:link_id>/", patient_form.personal_form, name="personal_form"),
    path("me/<uuid:link_id>/stop/", patient_form.opt_out, name="opt_out"),
    path("result/<uuid:link_id>/", patient_result.result, name="result"),
    path("result/<uuid:link_id>/finish/", patient_result.finish, name="finish"),
    path("finished/", patient_result.finished, name="finished"),
    # Clinicians: lists
    path("", worklist.worklist, name="worklist"),
    path("alerts/", alerts.flag, name="alerts"),
    path("duplicates/", people.likely_duplicates, name="duplicates"),
    path("invite/", sharing.invite_list, name="invite_list"),
    path("programme/", programme.figures, name="programme"),
    path("programme/planner/", programme.planner, name="planner"),
    # Clinicians: getting answers in
    path("add/", waiting_room.ways_in, name="ways_in"),
    path("add/<uuid:clinic_id>/patient/", entering.new_patient, name="new_patient"),
    path("add/<uuid:clinic_id>/poster/", waiting_room.poster, name="poster"),
    path("add/<uuid:clinic_id>/tablet/", waiting_room.start_tablet, name="start_tablet"),
    path("add/tablet/stop/", waiting_room.stop_tablet, name="stop_tablet"),
    # Clinicians: other systems
    path("imports/", files.upload, name="imports"),
    path("imports/<uuid:clinic_id>/template.<kind:kind>", files.template, name="template"),
    path("imports/<uuid:import_id>/", files.one, name="import"),
    path("imports/<uuid:import_id>/rejected.<kind:kind>", files.rejected_rows, name="rejected_rows"),
    path("export/", files.export, name="export"),
    path("tokens/", tokens.tokens, name="tokens"),
    # Clinicians: one patient
    path("patients/<uuid:patient_id>/", record.patient, name="patient"),
    path("patients/<uuid:patient_id>/add/", entering.add_results, name="add_results"),
    path("patients/<uuid:patient_id>/research/<slug:questionnaire>/", entering.add_research, name="add_research"),
    path("patients/<uuid:patient_id>/contact/", follow_up.contact, name="contact"),
    path("patients/<uuid:patient_id>/note/", follow_up.note, name="note"),
    path("patients/<uuid:patient_id>/acknowledge/<int:seen>/", follow_up.acknowledge, name="acknowledge"),
    path("patients/<uuid:patient_id>/assign/", follow_up.assign, name="assign"),
    path("patients/<uuid:patient_id>/diagnosis/", follow_up.diagnose, name="diagnose"),
    path("patients/<uuid:patient_id>/details/", people.details, name="details"),
    path("patients/<uuid:patient_id>/merge/", people.find_to_merge, name="find_to_merge"),
    path("patients/<uuid:patient_id>/merge/<uuid:other_id>/", people.merge, name="merge"),
    path("patients/<uuid:patient_id>/invite/", sharing.invite_one, name="invite_one"),
    path("patients/<uuid:patient_id>/referral/", printouts.referral, name="referral"),
    path("patients/<uuid:patient_id>/export/", rights.export, name="export_patient"),
    path("patients/<uuid:patient_id>/erase/", rights.erase, name="erase"),
    path("entries/<uuid:entry_id>/undo/", follow_up.undo, name="undo"),
    path("assessments/<uuid:assessment_id>/", record.assessment, name="assessment"),
    path("assessments/<uuid:assessment_id>/correct/", entering.correct, name="correct"),
    path("assessments/<uuid:assessment_id>/in-error/", entering.mark_in_error, name="mark_in_error"),
    path("assessments/<uuid:assessment_id>/retry/", status.retry_scoring, name="retry_scoring"),
    path("assessments/<uuid:assessment_id>/print/", printouts.for_the_patient, name="printout"),
    path("assessments/<uuid:assessment_id>/link/", sharing.share, name="share"),
    path("assessments/<uuid:assessment_id>/link/revoke/", sharing.revoke, name="revoke"),
    path("model-card/", model_card.active, name="active_card"),
    path("models/<uuid:model_id>/card/", model_card.one, name="model_card"),
    # Administrators
    path("setup/<str:token>/", first_run.setup, name="setup"),
    path("models/", trained_models.models, name="models"),
    path("models/monitor/", trained_models.monitor, name="monitor"),
    path("models/<uuid:model_id>/", trained_models.one, name="model"),
    path("models/<uuid:model_id>/activate/", trained_models.activate, name="activate"),
    path("models/<uuid:model_id>/compare/", trained_models.compare, name="compare"),
    path("models/<uuid:model_id>/delete/", trained_models.delete, name="delete_model"),
    path("models/<uuid:model_id>/file/", trained_models.download, name="download_model"),
    path("models/retrain/", training.retrain, name="retrain"),
    path("models/uploads/", training.upload, name="upload"),
    path("models/uploads/<uuid:upload_id>/remove/", training.remove_upload, name="remove_upload"),
    path("models/runs/<uuid:run_id>/", training.run, name="run"),
    path("models/runs/<uuid:run_id>/cancel/", training.cancel, name="cancel_run"),
    path("audit/", audit.trail, name="audit"),
    path("status/", status.page, name="status"),
    path("status/retry/", status.retry, name="retry"),
    path("clinics/", administration.clinics, name="clinics"),
    path("clinics/add/", administration.add_clinic, name="add_clinic"),
    path("clinics/<uuid:clinic_id>/", administration.change_clinic, name="change_clinic"),
    path("clinics/<uuid:clinic_id>/test-email/", administration.test_mail, name="test_mail"),
    path("staff/invite/", staff_accounts.invite, name="invite_staff"),
    path("staff/<uuid:user_id>/", staff_accounts.change, name="change_staff"),
    # Signing in, and one's own account. There is no signing up, so allauth's own URLs are not included.
    path("join/<uuid:user_id>/<str:token>/", staff_accounts.join, name="join"),
    path("accounts/login/", own_account.sign_in, name="account_login"),
    path("accounts/login/code/", own_account.enter_a_code, name="mfa_authenticate"),
    path("accounts/login/alerts/", alerts.after_sign_out, name="signed_out_alerts"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("accounts/inactive/", account.account_inactive, name="account_inactive"),
    path("accounts/forgot/", own_account.forgot_password, name="forgot_password"),
    path("accounts/", own_account.account, name="mfa_index"),
    path("accounts/confirm/", account.reauthenticate, name="account_reauthenticate"),
    path("accounts/password/", account.password_change, name="account_change_password"),
    path("accounts/app/", totp.activate_totp, name="mfa_activate_totp"),
    path("accounts/app/remove/", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("accounts/codes/", codes.view_recovery_codes, name="mfa_view_recovery_codes"),
    path("accounts/codes/new/", codes.generate_recovery_codes, name="mfa_generate_recovery_codes"),
    # Scripts
    path("health/", status.health, name="health"),
    path("ready/", status.ready, name="ready"),
    *api.patterns(),
]
