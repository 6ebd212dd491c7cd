"""Every write, with its audit row, in one transaction."""
