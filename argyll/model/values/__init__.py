"""Users' JSON values, instants and content hashes."""
