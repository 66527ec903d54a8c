"""From a picture to findings, without torch: organs are located, then described."""
