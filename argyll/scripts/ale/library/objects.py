"""Built-ins that make and read objects."""

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.equality import key_of, member, object_of
from argyll.scripts.ale.inputs import copy_members
from argyll.scripts.ale.library.sequences import first, is_empty, rest, to_vector
from argyll.scripts.ale.library.table import Table
from argyll.scripts.ale.printing import show
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import ABSENT, Object, Pair, Value
from argyll.scripts.language import brief

builtin = Table()


@builtin("object")
def make_object(run: Run, *items: Value) -> Object:
    return object_of(run, items)


@builtin("seq->object")
def to_object(run: Run, *sequences: Value) -> Object:
    return object_of(run, to_vector(run, *sequences))


@builtin("get")
def get(run: Run, source: Value, key: Value, default: Value = ABSENT) -> Value:
    found = member(run, source, key_of(run, key), default)
    if found is ABSENT:
        raise ScriptError(f"the object has no key {brief(show(run, key))}")
    return found


@builtin("contains?")
def contains(run: Run, source: Value, key: Value) -> bool:
    return isinstance(source, dict) and key_of(run, key) in source


@builtin("assoc")
def assoc(run: Run, source: Value, pair: Value) -> Object:
    if type(pair) is not Pair and is_empty(run, pair):
        raise ScriptError("expected a key and a value, got an empty sequence")
    made = copy_members(run, source)
    made[key_of(run, first(run, pair))] = rest(run, pair)
    return made


@builtin("dissoc")
def dissoc(run: Run, source: Value, key: Value) -> Object:
    made = copy_members(run, source)
    made.pop(key_of(run, key), None)
    return made
