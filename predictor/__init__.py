"""Screening: its rules, model, records, pages, API and jobs."""
