"""The bounds on what users may send and run."""

import re

from msgspec import Struct

MIB = 2**20
ID = re.compile(r"(?!\.+$)[A-Za-z0-9_.+-]{1,200}")
ID_RULE = "an id is 1 to 200 of A-Z a-z 0-9 _ . + -, and not only dots"


class Limits(Struct, frozen=True):
    body_bytes: int = 10 * MIB
    json_depth: int = 100
    script_bytes: int = 64 * 1024
    script_ms: int = 1000
    script_memory_bytes: int = 64 * MIB
    work_items: int = 10_000
    output_bytes: int = 64 * MIB
    plan_steps: int = 5000
    flow_depth: int = 16
