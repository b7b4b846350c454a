"""The store of production, with all of the SQL."""
