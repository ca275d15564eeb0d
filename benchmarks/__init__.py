"""The measurements behind docs/benchmarks.md. Start them with `python -m benchmarks`."""
