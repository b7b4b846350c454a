"""All SQL, and the forms in which things are stored."""
