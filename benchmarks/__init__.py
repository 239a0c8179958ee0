"""Measurements on public data. docs/measurements.md gives each command and its figures."""
