from zoneinfo import available_timezones

from django import forms
from django.contrib.auth.forms import UserCreationForm

from predictor.models import Clinic, User

from .identity import validate_phone


def time_zones() -> list[tuple[str, str]]:
    places = sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))
    return [("", "Choose"), *((zone, zone.replace("_", " ")) for zone in (*places, "UTC"))]


class ClinicForm(forms.ModelForm):
    time_zone = forms.ChoiceField(choices=time_zones)
    # Patients' pages dial these, so each must be one number.
    emergency_number = forms.RegexField(
        r"^\+?[0-9][0-9 ]{1,18}$",
        help_text="One number, such as 911.",
        error_messages={"invalid": "Enter one number, in digits."},
    )
    phone = forms.CharField(label="Clinic's phone number", max_length=30, required=False, validators=[validate_phone])

    class Meta:
        model = Clinic
        fields = ["name", "time_zone", "emergency_number", "phone", "body_units", "lab_units", "guideline"]


class AdministratorForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def __init__(self, data: dict[str, str] | None) -> None:
        super().__init__(data)
        self.fields["username"].widget.attrs.pop("autofocus")
        self.fields["password1"].help_text = "At least 12 characters."
        self.fields["password2"].label, self.fields["password2"].help_text = "Password again", ""


class StaffForm(AdministratorForm):
    works_in = forms.ModelMultipleChoiceField(Clinic.objects.all(), widget=forms.CheckboxSelectMultiple)

    class Meta(AdministratorForm.Meta):
        fields = ["username", "is_administrator"]
        labels = {"is_administrator": "Administrator"}
        help_texts = {"username": "", "is_administrator": "Can add clinics and staff, and retrain the model."}

    field_order = ["username", "password1", "password2", "works_in", "is_administrator"]
