"""Teaching an examiner new classes and new orchards from a few photos, without torch."""
