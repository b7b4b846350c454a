"""YAML and JSON files, read so that every mistake can be named with its file, line and column.

The command and the Sandbox both read definitions here. `reading.py` finds files and makes a tree of Nodes
of each document, and `definitions.py` makes one bundle of them. It checks no definition: the engine does,
and its refusal is then traced back to a place.
"""


class BadFile(Exception):
    """Its text says what is wrong, and where. It may quote anything that the file holds."""
