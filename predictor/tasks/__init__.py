"""The work of the Celery workers. Only these and the commands load the model code."""
