"""Treatments against a control and against each other."""
