"""Files in and out. Nothing here knows Django."""
