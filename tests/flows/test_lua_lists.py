from tests.flows.observing import bodies
from tests.support.definitions import code, required, script, total

ARRAY, EMPTY = {"role": "output", "type": "array"}, code("return {}", "lua")


def test_an_empty_table_is_an_array_only_where_one_is_declared(api):
    attributes = {"a": ARRAY | {"output": {"mapping": {"name": "x"}}}, "b": {"role": "output"}, "c": ARRAY}
    api.register(
        script("members", "return {x = {}, b = {}, c = {{}}}", "lua", attributes=attributes),
        script("whole", "return {}", "lua", attributes={"result": ARRAY}),
    )
    assert api.run(["members", "whole"])["result"] == {"a": [], "b": {}, "c": [{}], "result": []}


def test_a_mapping_gives_an_empty_array_where_one_is_declared(api, service):
    attributes = {
        "a": required(mapping={"script": EMPTY}) | {"type": "array"},
        "b": required(mapping={"script": EMPTY}),
        "rows": ARRAY | {"output": {"mapping": {"script": EMPTY}}},
    }
    api.register(
        service.step("list", {}, attributes=attributes),
        service.step("remind", attributes={"a": required(for_each=True, mapping={"script": EMPTY})}),
    )
    assert api.run(["list", "remind"], a=[1], b=1)["result"] == {"rows": []}
    assert (bodies(service, "/list"), bodies(service, "/remind")) == ([{"a": [], "b": {}}], [])


def test_a_fold_keeps_the_arrays_of_its_seed(api):
    whole = total(api.unique("whole"), "n", value=[1]) | {"fold": EMPTY}
    part = total(api.unique("part"), "n", value={"a": [1], "b": 1}) | {
        "fold": code("return {a = {}, b = {}}", "lua")
    }
    api.register(script("give", "{n: 1}", gives=["n"]), feeds=[whole, part])
    api.run("give")
    assert (api.feed(whole["id"]), api.feed(part["id"])) == ([], {"a": [], "b": {}})
