"""Pictures, tables and HTML made from saved results."""

REPORT_FILE = "report.html"  # of a survey, an evaluation, a comparison or a dataset's statistics
