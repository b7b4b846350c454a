"""Typed data that every other layer shares."""
