"""The loops that run the analyser over photos, footage and a cluster."""
