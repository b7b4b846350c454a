"""What work can wait for, and the order in which it goes on.

This is only the data and the arithmetic. Who is waiting now is kept by the store, so that every process
gives the same answer.
"""
