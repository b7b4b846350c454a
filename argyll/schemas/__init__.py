"""The wire: JSON as users send and read it, turned into the model and back, with marshmallow.

What users send is a `Shape` (`base.py`), built of the strict fields in `fields.py`. It refuses what it does
not know, checks all that needs no catalog, and loads as a value of the model. A definition's Shape also
writes it, in a form that loads back equal. `spellings.py` first rewrites the Go engine's spellings.

Every other answer is a `View`, which `answers.py` makes from the annotations in `model/answers.py`.
The same schemas make the OpenAPI document.
"""
