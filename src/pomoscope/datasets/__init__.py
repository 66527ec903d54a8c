"""Labelled photos: reading, checking, splitting and writing them."""
