"""Forms. Those that take answers wrap the one validator."""
