"""Numbers as people write them in files."""


def parse_decimal(text: str) -> float:
    """As `float`, but the decimal mark may be a comma. A comma never separates thousands."""
    return float(text.replace(",", "."))
