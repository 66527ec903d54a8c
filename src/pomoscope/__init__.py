"""Find apple diseases in photos and video, grade them, and turn that into orchard numbers."""

__version__ = "0.1.0"
