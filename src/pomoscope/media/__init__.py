"""Photos, video and cameras."""
