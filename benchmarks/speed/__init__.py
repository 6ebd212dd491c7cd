"""The parts of `python -m benchmarks`, and what they share."""
