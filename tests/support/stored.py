"""Comparing what a reader gives with the file that it read."""


def holds(now, stored):
    """Whether all that was stored is still there. Fields may have been added."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored
