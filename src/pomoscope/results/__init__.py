"""A result folder: its files, the findings in them, and people's corrections."""
