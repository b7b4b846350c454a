"""Built-ins that read and build sequences eagerly, and objects."""

from itertools import chain

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.calling import builtin, position
from argyll.scripts.ale.elements import (
    SEQUENCES,
    elements,
    equal,
    gather,
    indexed,
    key_of,
    member,
    object_of,
    part,
)
from argyll.scripts.ale.printing import join, show
from argyll.scripts.ale.run import Run, copy_members
from argyll.scripts.ale.values import (
    ABSENT,
    ELEMENT_BYTES,
    Lazy,
    List,
    Object,
    Pair,
    Value,
    as_list,
    expected,
    kind,
)
from argyll.scripts.language import SLOT_BYTES, brief


def is_empty(run: Run, sequence: Value) -> bool:
    if type(sequence) not in SEQUENCES:
        raise expected("a sequence", sequence)
    return sequence.force(run) is None if type(sequence) is Lazy else not sequence


def eager(sequence: Value) -> Value:
    if type(sequence) is Lazy:
        raise ScriptError(f"got {kind(sequence)}: pass it through seq->vector first")
    return sequence


def _realised(run: Run, sequence: Value) -> Value:
    return to_list(run, sequence) if type(sequence) is Lazy else sequence


@builtin("length")
def length(run: Run, sequence: Value) -> int:
    return 0 if is_empty(run, eager(sequence)) else len(sequence)


@builtin("length!")
def length_of_any(run: Run, sequence: Value) -> int:
    return length(run, _realised(run, sequence))


@builtin("first", "car")
def first(run: Run, sequence: Value) -> Value:
    return sequence.first if type(sequence) is Pair else next(iter(elements(run, sequence)), None)


@builtin("rest", "cdr")
def rest(run: Run, sequence: Value) -> Value:
    if type(sequence) is Pair:
        return sequence.rest
    if is_empty(run, sequence):
        return sequence
    if type(sequence) is Lazy:
        return sequence.rest
    if isinstance(sequence, dict):
        others = copy_members(run, sequence)
        del others[next(iter(others))]
        return others
    return part(run, sequence, slice(1, None))


@builtin("last")
def last(run: Run, sequence: Value) -> Value:
    if is_empty(run, eager(sequence)):
        return None
    return (gather(run, sequence) if isinstance(sequence, dict) else sequence)[-1]


@builtin("last!")
def last_of_any(run: Run, sequence: Value) -> Value:
    return last(run, _realised(run, sequence))


@builtin("nth")
def nth(run: Run, sequence: Value, index: Value, default: Value = ABSENT) -> Value:
    items = indexed(eager(sequence))
    return items[index] if 0 <= position(index) < len(items) else _out_of_range(index, default)


@builtin("nth!")
def nth_of_any(run: Run, sequence: Value, index: Value, default: Value = ABSENT) -> Value:
    if type(sequence) is not Lazy:
        return nth(run, sequence, index, default)
    if position(index) >= 0:
        for passed, item in enumerate(elements(run, sequence)):
            if passed == index:
                return item
    return _out_of_range(index, default)


def _out_of_range(index: int, default: Value) -> Value:
    if default is ABSENT:
        raise ScriptError(f"position {index} is out of range")
    return default


@builtin("reverse")
def reverse(run: Run, sequence: Value) -> Value:
    return part(run, eager(sequence), slice(None, None, -1))


@builtin("reverse!")
def reverse_any(run: Run, sequence: Value) -> Value:
    return reverse(run, _realised(run, sequence))


@builtin("index-of")
def index_of(run: Run, sequence: Value, wanted: Value) -> int | bool:
    return next((i for i, item in enumerate(elements(run, sequence)) if equal(run, item, wanted)), False)


@builtin("seq")
def seq(run: Run, value: Value) -> Value:
    return value if type(value) in SEQUENCES and not is_empty(run, value) else False


@builtin("list")
def make_list(run: Run, *items: Value) -> List | None:
    return run.make(SLOT_BYTES * len(items), lambda: as_list(items))


@builtin("vector")
def make_vector(run: Run, *items: Value) -> tuple[Value, ...]:
    return run.make(SLOT_BYTES * len(items), lambda: items)


@builtin("cons")
def cons(run: Run, item: Value, sequence: Value) -> Value:
    if type(sequence) is tuple:
        return run.make(SLOT_BYTES * len(sequence), lambda: (item, *sequence))
    if sequence is None or type(sequence) is List:
        items = sequence or ()
        return run.make(SLOT_BYTES * len(items), lambda: List((item, *items)))
    run.allocate(ELEMENT_BYTES)
    return Lazy(None, item, sequence) if type(sequence) is Lazy else Pair(item, sequence)


@builtin("append")
def append(run: Run, sequence: Value, item: Value) -> Value:
    if type(sequence) is tuple:
        return run.make(SLOT_BYTES * len(sequence), lambda: sequence + (item,))  # noqa: RUF005 (copies once)
    if type(sequence) is not str:
        raise expected("a vector or a string", sequence)
    if type(item) is not str:
        raise expected("a string to append to a string", item)
    return join(run, "", (sequence, item))


@builtin("conj")
def conj(run: Run, sequence: Value, item: Value) -> Value:
    if type(sequence) is tuple or (type(sequence) is str and type(item) is str):
        return append(run, sequence, item)
    return cons(run, item, sequence)


@builtin("seq->vector")
def to_vector(run: Run, *sequences: Value) -> tuple[Value, ...]:
    parts = [gather(run, sequence) for sequence in sequences]
    return run.make(SLOT_BYTES * sum(map(len, parts)), lambda: tuple(chain.from_iterable(parts)))


@builtin("seq->list")
def to_list(run: Run, *sequences: Value) -> List | None:
    items = to_vector(run, *sequences)
    return run.make(SLOT_BYTES * len(items), lambda: as_list(items))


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
