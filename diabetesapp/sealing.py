"""Encrypts small texts with keys that follow from SECRET_KEY, one key for each purpose."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac

SECOND_FACTORS, SEARCHES = "second factors", "searches"


def key(purpose: str) -> bytes:
    return urlsafe_b64encode(salted_hmac("diabetesapp.sealing", purpose, algorithm="sha256").digest())


def seal(text: str, purpose: str) -> str:
    return Fernet(key(purpose)).encrypt(text.encode()).decode()


def unseal(sealed: str, purpose: str) -> str:
    """Raises `cryptography.fernet.InvalidToken` if it was sealed with another key, or has been changed."""
    return Fernet(key(purpose)).decrypt(sealed.encode()).decode()
