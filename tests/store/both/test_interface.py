import inspect
from pathlib import Path

from argyll.store.interface import Store

SUITE = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))


def methods(protocol, name):
    yield from (f"{name}.{member}" for member in vars(protocol) if not member.startswith("_"))
    for member, chapter in inspect.get_annotations(protocol).items():
        if getattr(chapter, "_is_protocol", False):
            yield from methods(chapter, f"{name}.{member}")


def test_this_suite_calls_every_method_of_the_interface():
    names = list(methods(Store, "store"))
    assert "store.due.letter" in names
    assert [name for name in names if f"{name}(" not in SUITE] == []
