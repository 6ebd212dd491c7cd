"""The product's settings in a throwaway home. With DATABASE_URL set, the tests run on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

os.environ["DIABETESAPP_HOME"] = tempfile.mkdtemp(prefix="diabetesapp-tests-")
os.environ["SECRET_KEY"] = "only for tests"
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("REDIS_URL", None)
os.environ.pop("PUBLIC_URL", None)
os.environ.pop("EMAIL_URL", None)
atexit.register(shutil.rmtree, os.environ["DIABETESAPP_HOME"], ignore_errors=True)

from diabetesapp.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
STATIC_ROOT = None
