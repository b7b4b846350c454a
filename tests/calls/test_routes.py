"""Proxies and certificates, as the environment sets them."""

import json
import select
import shutil
import socket
import ssl
import subprocess
import threading

import pytest

from argyll.calls import transport
from argyll.calls.routes import find_route
from argyll.model.calls.attempts import FailedAttempt, Success
from tests.calls.wire import PATIENT, answer, call, drip, then_hang_up


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "certificate.pem"


@pytest.fixture
def tls(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    return context


def tunnel_to(service):
    def reply(near):
        with socket.create_connection(("127.0.0.1", service.port)) as far:
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                (far if source is near else near).sendall(data)

    return reply


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"])
def test_the_environment_names_the_authorities_to_trust(caller_with, serve, tls, certificate, variable):
    caller, service = caller_with({variable: str(certificate)}), serve(answer(), tls=tls)
    assert [caller.perform(call(service.url), PATIENT) for _ in range(2)] == [Success({})] * 2
    assert len({each.connection for each in service.requests}) == 1


@pytest.mark.parametrize("says_goodbye", [False, True])
@pytest.mark.parametrize(
    "reply",
    [answer(b'{"a":1}', 200, "Connection: close"), b'HTTP/1.0 200 OK\r\n\r\n{"a":1}', b""],
    ids=["measured", "unmeasured", "nothing"],
)
def test_a_service_may_end_tls_with_its_answer(caller_with, serve, tls, certificate, reply, says_goodbye):
    ending = (lambda sock: (sock.sendall(reply), sock.unwrap())) if says_goodbye else then_hang_up(reply)
    caller, service = caller_with({"SSL_CERT_FILE": str(certificate)}), serve(ending, tls=tls)
    error = f"the call to 127.0.0.1:{service.port} failed: the connection was closed before an answer came"
    expected = Success({"a": 1}) if reply else FailedAttempt(error, unanswered=True, in_doubt=True)
    assert [caller.perform(call(service.url), PATIENT) for _ in range(2)] == [expected] * 2


def test_idle_connections_are_closed_though_some_are_gone(caller_with, serve, tls, certificate, monkeypatch):
    monkeypatch.setattr(transport, "IDLE_SECONDS", 0.05)
    caller, closed = caller_with({"SSL_CERT_FILE": str(certificate)}), threading.Semaphore(0)
    gone = serve(then_hang_up(answer()), tls=tls)
    patient = serve(lambda sock: (sock.sendall(answer()), sock.recv(1), closed.release()), tls=tls)
    for _ in range(2):
        assert [caller.perform(call(each.url), PATIENT) for each in (gone, patient)] == [Success({})] * 2
        assert closed.acquire(timeout=10)


def test_tls_carries_large_bodies_and_notices_a_close(caller_with, serve, tls, certificate):
    closed = threading.Semaphore(0)
    service = serve(lambda sock: (then_hang_up(answer(large))(sock), closed.release()), tls=tls)
    caller, large = caller_with({"SSL_CERT_FILE": str(certificate)}), b'{"a":"%s"}' % (b"x" * 3_000_000)
    for _ in range(2):
        assert caller.perform(call(service.url, body=json.loads(large)), PATIENT).response == json.loads(
            large
        )
        assert closed.acquire(timeout=10)
    assert [each.body for each in service.requests] == [large] * 2


@pytest.mark.parametrize(
    ("origin", "host"),
    [("http://shop.test", "shop.test"), ("http://Shop.test.:81", "shop.test:81"), ("http://[::1]", "[::1]")],
)
def test_a_server_is_named_without_its_usual_port(caller_with, serve, origin, host):
    proxy = serve(answer())
    caller_with({"HTTP_PROXY": proxy.url}).perform(call(origin + "/a"), PATIENT)
    assert [(each.target, each.headers["Host"]) for each in proxy.requests] == [(f"http://{host}/a", host)]


def test_ssl_cert_dir_may_list_several_folders(caller_with, serve, tls, certificate, tmp_path):
    shutil.copy(certificate, tmp_path)
    subprocess.run(["openssl", "rehash", tmp_path], check=True)
    caller = caller_with({"SSL_CERT_DIR": f"{tmp_path / 'absent'}:{tmp_path}"})
    assert caller.perform(call(serve(answer(), tls=tls).url), PATIENT) == Success({})


def test_an_unknown_authority_or_a_wrong_host_gets_no_request(caller, caller_with, serve, tls, certificate):
    service = serve(answer(), tls=tls)
    trusting = caller_with({"SSL_CERT_FILE": str(certificate)})
    assert "verify failed" in caller.perform(call(service.url), PATIENT).error
    assert "mismatch" in trusting.perform(call(f"https://localhost:{service.port}"), PATIENT).error
    assert service.requests == []


def test_missing_certificates_name_their_variable(caller_with, serve, tls, tmp_path):
    caller = caller_with({"SSL_CERT_FILE": str(tmp_path / "absent")})
    assert "SSL_CERT_FILE" in caller.perform(call(serve(answer(), tls=tls).url), PATIENT).error


def test_the_timeout_bounds_a_drip_inside_tls(caller_with, serve, tls, certificate):
    service = serve(drip(b"HTTP/1.1 200 OK\r\nX-Slow: "), tls=tls)
    result = caller_with({"SSL_CERT_FILE": str(certificate)}).perform(call(service.url), 200)
    assert result == FailedAttempt(
        f"the call to 127.0.0.1:{service.port} timed out after 200 ms", unanswered=True, in_doubt=True
    )


def test_plain_http_is_forwarded_by_the_proxy(caller_with, serve):
    service, proxy = serve(answer()), serve(answer(b'{"via":"proxy"}'))
    caller = caller_with({"HTTP_PROXY": f"me:pw@127.0.0.1:{proxy.port}"})
    assert caller.perform(call(service.url + "/a/../b"), PATIENT).response == {"via": "proxy"}
    [request] = proxy.requests
    assert (request.target, request.headers["Host"]) == (service.url + "/a/../b", f"127.0.0.1:{service.port}")
    assert request.headers["Proxy-Authorization"] == "Basic bWU6cHc="


@pytest.mark.parametrize("secure_proxy", [False, True])
def test_https_is_tunnelled_through_the_proxy(caller_with, serve, tls, certificate, secure_proxy):
    service = serve(answer(), tls=tls)
    proxy = serve(tunnel_to(service), tls=tls if secure_proxy else None)
    caller = caller_with(
        {"https_proxy": proxy.url.replace("//", "//me:pw@"), "SSL_CERT_FILE": str(certificate)}
    )
    assert [caller.perform(call(service.url), PATIENT).response for _ in range(2)] == [{}] * 2
    [opening] = proxy.requests
    assert (opening.method, opening.headers["Proxy-Authorization"]) == ("CONNECT", "Basic bWU6cHc=")
    assert service.requests[0].headers["Proxy-Authorization"] is None
    assert service.requests[0].headers["Host"] == f"127.0.0.1:{service.port}"


def test_a_refused_tunnel_leaves_no_doubt(caller_with, serve):
    service, proxy = serve(answer()), serve(answer(b"", 407))
    place = f"127.0.0.1:{service.port}"
    result = caller_with({"https_proxy": proxy.url}).perform(call(f"https://{place}"), PATIENT)
    error = f"the call to {place} failed: the proxy refused a tunnel with HTTP 407"
    assert result == FailedAttempt(error, unanswered=True, in_doubt=False)


def test_an_unusable_proxy_is_named_but_not_quoted(caller_with, serve):
    service = serve(answer())
    caller = caller_with({"ALL_PROXY": f"socks5://me:pw@127.0.0.1:{service.port}"})
    assert caller.perform(call(service.url), PATIENT) == FailedAttempt(
        "ALL_PROXY is not a usable http(s) URL"
    )


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("*", "shop.test", True),
        ("other.test, .Shop.test", "api.shop.test", True),
        ("shop.test", "workshop.test", False),
        ("shop.test:81", "shop.test:81", True),
        ("shop.test:81", "shop.test", False),
        ("127.0.0.0/8", "127.1.2.3", True),
        ("::1", "[::1]:81", True),
        ("127.0.0.1:81", "127.0.0.1:81", True),
        ("fd00::/8", "[fd00::1]", True),
        ("*.shop.test", "api.shop.test", True),
        ("other.test shop.test", "shop.test", True),
        ("", "shop.test", False),
    ],
)
def test_no_proxy_exempts_domains_ports_and_networks(no_proxy, host, direct):
    route = find_route(f"http://{host}", {"http_proxy": "proxy.test:3128", "NO_PROXY": no_proxy})
    assert (route.proxy is None) == direct
