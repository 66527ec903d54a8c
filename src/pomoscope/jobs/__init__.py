"""One function for each command. They wire the parts below and compute nothing."""
