"""A whole installation in one file. Whichever database it came from, the file holds it as SQLite."""
