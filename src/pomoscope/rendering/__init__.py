"""Rendered leaves with known truth, for the demo and the tests. They are never evidence of accuracy."""
