"""YAML and JSON files, read so that every mistake can be named with its file, line and column."""
