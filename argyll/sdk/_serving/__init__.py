"""Serving Steps. `routes` decides every answer, and each other module fits it to one kind of server."""
