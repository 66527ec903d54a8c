"""A survey's report, tables, maps and curves."""
