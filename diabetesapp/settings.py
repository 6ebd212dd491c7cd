"""Every setting follows from the environment variables in docs/running.md."""

import os
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url
from django.utils.csp import CSP

from . import home, languages


def _whole_number(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal() or not int(value):
        sys.exit(f"{name} must be a whole number, such as {default}")
    return int(value)


PACKAGE = Path(__file__).parent
ASSETS = PACKAGE if (PACKAGE / "templates").exists() else PACKAGE.parent  # a wheel, or a checkout
DATASETS = home.datasets()
SECRET_KEY = home.secret_key()
DEBUG = False
MOST_UPLOAD_BYTES = 25_000_000  # of a labelled file or a model
API_CALLS_PER_MINUTE = _whole_number("API_CALLS_PER_MINUTE", 3000)
FORMS_PER_ADDRESS = _whole_number("FORMS_PER_ADDRESS", 100)  # in ten minutes, at one clinic
IDLE_MINUTES = _whole_number("IDLE_MINUTES", 30)
PROXY_COUNT = _whole_number("PROXY_COUNT", 1)

PUBLIC_URL = os.environ.get("PUBLIC_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme != "https" or not _public.hostname or _public.path:
        sys.exit("PUBLIC_URL must be an https address with no path, such as https://check.example.org")
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "__Host-session", "__Host-csrf"  # which no other host can set
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^health/$", "^ready/$"]  # a container asks for them over plain http
    if SECRET_KEY and (len(SECRET_KEY) < 50 or len(set(SECRET_KEY)) < 5):
        sys.exit("With PUBLIC_URL, SECRET_KEY needs 50 or more random characters. Make one with: openssl rand -hex 32")

_database: Any = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": home.folder() / home.DATABASE,
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",  # what is erased is overwritten
    },
}
if os.environ.get("DATABASE_URL"):
    if urlsplit(os.environ["DATABASE_URL"]).scheme not in ("postgres", "postgresql"):
        sys.exit("DATABASE_URL must be a PostgreSQL address, such as postgresql://user:password@host/name")
    _database = dj_database_url.config()
    _database.setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = os.environ.get("REDIS_URL", "")
CACHES = {
    # It counts wrong passwords, so it must outlive a restart of Redis, and not fill up and drop a count.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    "rates": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

MAIL_IS_SET_UP = bool(os.environ.get("EMAIL_URL"))
MAILERS: dict[str, dict[str, Any]] = {"default": {}}
if MAIL_IS_SET_UP:
    _mail = urlsplit(os.environ["EMAIL_URL"])
    _tls_at_once = _mail.scheme == "smtps"
    try:
        if _mail.scheme not in ("smtp", "smtps") or not _mail.hostname:
            raise ValueError
        MAILERS["default"]["OPTIONS"] = {
            "host": _mail.hostname,
            "port": _mail.port or (465 if _tls_at_once else 587),
            "use_ssl": _tls_at_once,
            "use_tls": not _tls_at_once and _mail.hostname not in ("127.0.0.1", "localhost", "::1"),
            "username": unquote(_mail.username or ""),
            "password": unquote(_mail.password or ""),
            "timeout": 15,
        }
    except ValueError:
        sys.exit("EMAIL_URL must be a mail server's address, such as smtp://user:password@mail.example.org:587")
    DEFAULT_FROM_EMAIL = os.environ.get("EMAIL_FROM", "")
    if "@" not in DEFAULT_FROM_EMAIL:
        sys.exit("With EMAIL_URL, set EMAIL_FROM to the address that emails come from.")

INSTALLED_APPS = [
    "predictor",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_htmx",
    "rest_framework",
    "knox",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "diabetesapp.middleware.private_pages",
    "diabetesapp.middleware.SmallBodies",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "predictor.views.sessions.StaffSessions",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
CSRF_FAILURE_VIEW = "predictor.views.language.out_of_date"
ROOT_URLCONF = "diabetesapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "predictor.views.alerts.for_every_page",
            ],
            "builtins": ["django.templatetags.i18n", "predictor.views.tags", "predictor.views.steps"],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
LANGUAGE_CODE = "en"
CATALOGUES = languages.find(ASSETS / "locale", home.folder() / "locale")
LANGUAGES = [(code, code) for code in dict.fromkeys([LANGUAGE_CODE, *CATALOGUES])]
LOCALE_PATHS = [home.folder() / "compiled"]
TIME_ZONE = "UTC"

AUTH_USER_MODEL = "predictor.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
LOGIN_URL, LOGIN_REDIRECT_URL, LOGOUT_REDIRECT_URL = "account_login", "worklist", "account_login"
ACCOUNT_ADAPTER = "predictor.views.adapters.AccountAdapter"
ACCOUNT_REAUTHENTICATION_METHODS, ACCOUNT_REAUTHENTICATION_TIMEOUT = ["password"], 10 * 60
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
# A clinic's staff share one address. An account's limit comes first, so tries that it refuses cost the others nothing.
ACCOUNT_RATE_LIMITS = {"login": "300/m/ip", "login_failed": "5/5m/key,100/5m/ip", "reset_password": "3/h/key,30/h/ip"}
MFA_ADAPTER = "predictor.views.adapters.SecondFactorAdapter"
MFA_TOTP_ISSUER = "Diabetes check"
MFA_TOTP_TOLERANCE = 1  # a code either side, for a slow typist or a phone's clock
MFA_RECOVERY_CODES_SHOW_ONCE = MFA_ALLOW_UNVERIFIED_EMAIL = True
SESSION_COOKIE_AGE = 12 * 3600
SESSION_EXPIRE_AT_BROWSER_CLOSE = CSRF_COOKIE_HTTPONLY = True
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["knox.auth.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Diabetes check",
    "VERSION": "1",
    "DESCRIPTION": "Make a token under More, API tokens. Then press Authorize, and enter `Token`, a space and the "
    "token. A token reaches its user's clinics, and anything else answers 404.",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATIONS": False,
    "POSTPROCESSING_HOOKS": ["predictor.api.schema.add_errors"],
}
REST_KNOX = {"TOKEN_TTL": timedelta(days=365)}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"()": "diabetesapp.logs.PrivateFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {name: {"level": "ERROR"} for name in ("django.request", "waitress.queue")}
    | {"django": {"handlers": [], "level": "WARNING"}},
}
