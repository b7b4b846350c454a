"""What work can wait for, and the order in which it goes on."""
