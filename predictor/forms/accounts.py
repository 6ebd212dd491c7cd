from typing import Any

from django import forms
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm

from predictor.models import Clinic, User


def _plain_words(form: forms.BaseForm, first: str, second: str) -> None:
    form.fields[first].label, form.fields[first].help_text = "Password", "At least 12 characters."
    form.fields[second].label, form.fields[second].help_text = "Password again", ""


class AdministratorForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {
            "username": "",
            "email": "Optional. Where email is set up, urgent results go here until the clinic has a duty address.",
        }

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields["username"].widget.attrs.pop("autofocus")
        _plain_words(self, "password1", "password2")


class JoinForm(SetPasswordForm):
    def __init__(self, user: User, data: Any) -> None:
        super().__init__(user, data)
        _plain_words(self, "new_password1", "new_password2")


class ForgottenPasswordForm(forms.Form):
    who = forms.CharField(label="Username or email address", max_length=254)


class StaffForm(forms.ModelForm):
    works_in = forms.ModelMultipleChoiceField(Clinic.objects.all(), widget=forms.CheckboxSelectMultiple, required=False)

    class Meta:
        model = User
        fields = ["username", "email", "works_in", "is_administrator"]
        labels = {"is_administrator": "Administrator"}
        help_texts = {
            "username": "",
            "email": "Optional. Where email is set up, their invitation and password resets go here.",
            "is_administrator": "Can add clinics and staff, retrain, read the audit trail and erase patients.",
        }

    def __init__(self, data: Any, by: User, instance: User | None = None) -> None:
        only_clinic = Clinic.objects.all() if Clinic.objects.count() == 1 else []
        works_in = instance.own_clinics if instance else only_clinic
        super().__init__(data, instance=instance, initial={"works_in": works_in})
        # So there is always an administrator left.
        self.fields["is_administrator"].disabled = instance == by

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Someone has this username, or had it. Choose another.")
        return name

    def clean(self) -> None:
        super().clean()
        if not self.cleaned_data.get("works_in") and not self.cleaned_data["is_administrator"]:
            self.add_error("works_in", "Choose at least one clinic.")
