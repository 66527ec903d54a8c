"""The training loop, its data and recipes, and export to a model folder. Needs the `train` extra."""
