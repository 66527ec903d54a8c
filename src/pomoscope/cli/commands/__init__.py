"""One module for each command. Each has `register(app)` and imports its job only when it runs."""
