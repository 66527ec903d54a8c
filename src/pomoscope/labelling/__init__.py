"""Large pretrained models that help with labelling. Needs the `label` extra."""
