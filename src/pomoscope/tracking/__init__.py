"""Following each leaf and fruit from frame to frame."""
