"""What users register, and the plans that are made from it.

There is a module for each kind of definition, and `catalog` holds all of them at one revision. A plan is a
copy of the Steps that one Flow may run, so a later change to the catalog does not reach that Flow. The other
modules read the notations inside a definition (endpoints, headers, cron lines), or deal with sensitive names.

A definition is frozen, and `argyll.schemas` has already checked its form. It refers to a secret only by the
name of a variable.
"""
