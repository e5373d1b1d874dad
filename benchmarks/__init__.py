"""Timings and comparisons. Each module is run with `python -m benchmarks.NAME`."""
