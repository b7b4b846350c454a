"""Connections: reading them, and keeping their work within their limits."""
