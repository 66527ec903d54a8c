"""From findings to orchard numbers."""
