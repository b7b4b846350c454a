"""What a change to the catalog comes to, and whether it may be made.

The schemas have checked each definition by itself. These checks are of the catalog as a whole: references,
cycles, Spaces and sensitive names. They refuse a change, or warn of it, and store nothing.
"""
