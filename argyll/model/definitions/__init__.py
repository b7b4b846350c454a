"""What users register, and the plans that are made from it."""
