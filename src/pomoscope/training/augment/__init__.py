"""Random changes to training pictures. Each takes a generator, so a step can be repeated exactly."""
