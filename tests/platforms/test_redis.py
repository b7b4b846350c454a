"""REDIS_URL as platforms and other programs spell it."""

import subprocess
from contextlib import closing

import kombu
import pytest
import redis

from argyll.engine.live import Channel
from argyll.local.servers import Redis, redis_server
from argyll.redis_urls import normalise
from tests.support import Stack, until
from tests.support.definitions import script


class TlsRedis(Redis):
    """Its certificate signs itself, and names localhost."""

    def start(self):
        folder = self.log.parent
        self.certificate, key = folder / "certificate.pem", folder / "key.pem"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        subprocess.run(
            [*request.split(), "-keyout", key, "-out", self.certificate], check=True, capture_output=True
        )
        options = f"--bind 127.0.0.1 --port 0 --tls-port {self.port} --tls-auth-clients no"
        files = ["--tls-cert-file", self.certificate, "--tls-key-file", key]
        self._spawn([redis_server(), *options.split(), *files, "--requirepass", "a;b+c"], cwd=folder)
        self.wait_until(self._is_ready)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    with TlsRedis(folder, folder / "log") as server:
        yield server


def database_for_redis_py(url):
    with redis.Redis.from_url(url, retry=None) as client:
        return client.client_info()["db"]


def database_for_kombu(url):
    with kombu.Connection(url) as connection:
        return connection.channel().client.client_info()["db"]


@pytest.mark.parametrize("database_of", [database_for_redis_py, database_for_kombu])
@pytest.mark.parametrize(
    "url",
    [
        "rediss://:a;b+c@127.0.0.1:{port}/3?ssl_cert_reqs=CERT_NONE",
        "rediss://default:a%3Bb%2Bc@127.0.0.1:{port}?db=3&ssl_cert_reqs=none&socket_timeout=9",
        "rediss://localhost:{port}/3/?password=a%3Bb%2Bc&ssl_ca_certs={ca}",
        "rediss://:a;b+c@127.0.0.1:{port}/?virtual_host=3&ssl_ca_certs={ca}&ssl_check_hostname=0",
        "rediss://:a;b+c@localhost:{port}/3?ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={ca}",
    ],
)
def test_both_libraries_reach_the_same_database_however_it_is_spelled(tls, url, database_of):
    assert database_of(normalise(url.format(port=tls.port, ca=tls.certificate))) == 3


@pytest.mark.parametrize("database_of", [database_for_redis_py, database_for_kombu])
@pytest.mark.parametrize("rest", ["localhost:{port}", "127.0.0.1:{port}?ssl_ca_certs={ca}"])
def test_the_certificate_and_its_name_are_verified_unless_the_url_says_not(tls, rest, database_of):
    with pytest.raises(redis.ConnectionError, match="CERTIFICATE_VERIFY_FAILED"):
        database_of(normalise("rediss://:a;b+c@" + rest.format(port=tls.port, ca=tls.certificate)))


def test_a_self_signed_certificate_is_refused_with_the_options_that_would_accept_it(tls, caplog):
    with closing(Channel(normalise(f"rediss://:a;b+c@localhost:{tls.port}"))) as live:
        [message] = until(lambda: caplog.messages)
        assert not live.ping()

    assert "ssl_ca_certs=FILE" in message and "ssl_cert_reqs=none" in message
    assert caplog.messages == [message]


def test_the_engine_runs_on_celerys_spelling_beside_another_apps_variables(tls):
    url = f"rediss://:a;b+c@127.0.0.1:{tls.port}?db=3&ssl_cert_reqs=CERT_NONE"
    others = {f"CELERY_BROKER{kind}_URL": "memory://" for kind in ("", "_READ", "_WRITE")}
    others |= {
        "BROKER_URL": "memory://",
        "CELERY_RESULT_BACKEND": "absent://",
        "CELERY_WORKER_QUEUES": "mail",
    }
    with (
        Stack(REDIS_URL=url, **others) as stack,
        redis.Redis.from_url(normalise(url)) as client,
    ):
        stack.api.register(script("greet", gives=["greeting"]))

        until(lambda: "last_beat" in stack.api.read("/health")["details"])
        assert stack.api.run("greet")["status"] == "completed"
        assert stack.api.read("/health")["details"]["redis"] is True
        assert b"argyll" in client.smembers("_kombu.binding.argyll").pop()
