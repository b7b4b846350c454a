"""How decided transitions are written.

A change is written whole or not at all, and only if its Flow is still at the version that was loaded. Changes
of one group go into one statement, where each passes or fails by itself. Those with folds go into one
transaction, which first locks their Feeds. A batch never has two changes of one Flow: callers see to that.
"""
