import pytest

from argyll.model.definitions.scripts import Script, Site, Use
from argyll.model.limits import Limits
from argyll.model.values.json import dumps, loads
from argyll.scripts import Scripts

LONG, NEXT = "12345678901234567.89", "12345678901234567.88"
ORDER = loads(f'{{"lines":[{LONG},{NEXT},0.1],"near":19.989999999999998,"tiny":1e-400,"total":{LONG}}}')

scripts = Scripts(Limits())


def mapped(language, text):
    return dumps(
        scripts.evaluate(Site(Script(language, text), Use.INPUT_MAPPING, ("order",)), {"order": ORDER})
    )


@pytest.mark.parametrize(
    ("language", "text", "result"),
    [
        ("jpath", "$", dumps(ORDER)),
        ("jpath", "$.total", LONG),
        ("jpath", "$.lines[?(@ > 1)]", f"[{LONG},{NEXT}]"),
        ("argyll", "order", dumps(ORDER)),
        ("argyll", "order.tiny", "1e-400"),
        ("argyll", "{a: order.lines[1], b: order.total > 5}", f'{{"a":{NEXT},"b":true}}'),
        ("argyll", "string(order.total)", f'"{LONG}"'),
        ("ale", "order", dumps(ORDER)),
        ("ale", "(:total order)", LONG),
        ("ale", "{:a (:lines order) :b (:tiny order)}", f'{{"a":[{LONG},{NEXT},0.1],"b":1e-400}}'),
        ("lua", "return order", dumps(ORDER)),
        ("lua", "-- the total\r\nreturn order.total;\r\n", LONG),
        ("lua", "return order.gross or order['tiny'] -- either", "1e-400"),
        ("lua", 'return {a = {order.lines[2]}, ["b"] = order.total,}', f'{{"a":[{NEXT}],"b":{LONG}}}'),
    ],
)
def test_a_script_that_only_selects_a_number_keeps_its_digits(language, text, result):
    assert mapped(language, text) == result


@pytest.mark.parametrize(
    ("language", "text", "result"),
    [
        ("argyll", "order.near + 0.01", "20"),
        (
            "argyll",
            "[order.near == 19.99, -order.near, sum([order.near, order.tiny])]",
            "[true,-19.99,19.99]",
        ),
        ("ale", "(* (:near order) 1)", "19.99"),
        ("ale", "(eq (:near order) 19.99)", "true"),
        ("lua", "return order.near * 1", "19.99"),
        ("lua", "return order.near == 19.99", "true"),
        ("lua", "return tonumber(string.format('%.2f', order.near))", "19.99"),
        ("lua", "return table.concat{order.near}", '"19.99"'),
        ("lua", "return order.near .. ''", '"19.99"'),
    ],
)
def test_a_script_that_computes_with_a_long_decimal_uses_the_nearest_float(language, text, result):
    assert mapped(language, text) == result
