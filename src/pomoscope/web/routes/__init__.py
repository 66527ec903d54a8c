"""The HTTP API, one topic to a file."""
