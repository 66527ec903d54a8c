"""The networks that the two papers compare themselves with, beyond stock YOLO.

The IIA paper names its attention rivals only by acronym, so each block here is our reading of one.
"""
