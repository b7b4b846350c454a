"""A whole engine on one machine: Postgres, Redis and the engine's processes, all on loopback."""
