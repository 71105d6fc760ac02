"""Overlapping communities."""
