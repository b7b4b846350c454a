"""The special forms, each compiled by a function of its own."""
