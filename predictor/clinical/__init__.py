"""Fields, units, the validator and the guideline rules, in plain Python."""
