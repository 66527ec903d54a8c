# The library's defaults, except that every batch is an update and a run that has stopped improving ends.
patience: 30
