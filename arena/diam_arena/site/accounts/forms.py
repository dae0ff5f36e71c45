"""The form of a one-time link."""

from django import forms
from django.contrib.auth.password_validation import validate_password


class PasswordForm(forms.Form):
    """The form with which a one-time link's holder chooses a password."""

    username = forms.CharField(
        label="Your name here", max_length=150, widget=forms.TextInput({"autocomplete": "username"})
    )
    password1 = forms.CharField(
        label="Password",
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 8 characters.",
    )
    password2 = forms.CharField(
        label="Password again", strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean(self) -> None:
        given = self.cleaned_data
        if "password1" in given and given["password1"] != given.get("password2"):
            self.add_error("password2", "The two passwords differ. Type them again.")
