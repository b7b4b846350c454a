from urllib.parse import urlsplit

from argyll.example.shop import create_shop, definitions, serve_shop
from tests.support import Api, until


def ship(shop, order_id, destination, token):
    order = {"order_id": order_id, "destination": destination}
    return shop.post("/ship", json=order, headers={"Argyll-Receipt-Token": token}).status_code


def test_every_shipment_needs_one_retry():
    shop = create_shop().test_client()

    assert [ship(shop, "1", "Oban", token) for token in "aaabb"] == [503, 200, 200, 503, 200]


def test_nothing_reaches_atlantis_and_each_order_for_brigadoon_is_refused_once():
    shop = create_shop().test_client()

    assert [ship(shop, "1", "Atlantis", token) for token in "aab"] == [422, 422, 422]
    assert [ship(shop, "2", "Brigadoon", token) for token in "cdd"] == [422, 503, 200]
    assert ship(shop, "3", "Brigadoon", "e") == 422


def test_a_charge_is_reported_through_its_callback(service):
    headers = {"Argyll-Receipt-Token": "abc", "Argyll-Webhook-URL": service.route("/callback")}

    assert create_shop().test_client().post("/charge", json={"amount": 9}, headers=headers).status_code == 202

    [call] = until(service.calls)
    assert call.json == {"charge_id": "charge-abc", "amount_charged": 9}


def test_the_definitions_point_at_the_shop_and_at_routes_that_it_has():
    services = [step["http"] for step in definitions("http://127.0.0.1:5")["steps"] if "http" in step]
    urls = {
        part if name == "health" else part["endpoint"] for http in services for name, part in http.items()
    }

    assert {urlsplit(url).port for url in urls} == {5}
    routes = {rule.rule for rule in create_shop().url_map.iter_rules() if rule.endpoint != "static"}
    assert {urlsplit(url).path for url in urls} == routes


def test_the_shop_keeps_its_port_unless_that_is_taken(tmp_path):
    with serve_shop(tmp_path / "port") as first:
        assert Api(first).get("/health").ok
    with serve_shop(tmp_path / "port") as second, serve_shop(tmp_path / "port") as third:
        assert first == second != third
