"""Pictures, tables and HTML made from saved results."""
