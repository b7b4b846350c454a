"""The engine's own settings and figures."""
