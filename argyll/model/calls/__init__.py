"""A call to a service, and how it can end."""
