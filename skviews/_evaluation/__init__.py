"""The comparison of methods, for ``skviews evaluate`` and the benchmarks."""
