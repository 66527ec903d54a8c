"""The networks, one published block to a file. Needs the `train` extra."""

from pomoscope.offline import silence_libraries

# Ultralytics looks up hosts and writes settings as it is imported.
silence_libraries()
