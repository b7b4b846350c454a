"""The real stack under load, while a seeded schedule breaks its parts. Run it with `make soak`."""
