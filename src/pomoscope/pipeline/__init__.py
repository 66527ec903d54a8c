"""From a photo to findings."""
