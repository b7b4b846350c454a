"""A Flow as a whole: how it begins, reaches its outcome and deactivates, and how it is shown.

It begins once it holds any exclusive keys. It has an outcome when a set of Goals is met or the last has
failed, and deactivates when no Step is busy and no child is live. Resolving and a late success can still undo
work after that, but change neither. Every transition ends with `concealing`.
"""
