"""Settings, root URLs, the Celery app and the launcher."""
