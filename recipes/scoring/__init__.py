"""Every figure on the bundled models' cards, measured through the pipeline that users run."""
