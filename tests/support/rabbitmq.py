"""A private RabbitMQ from conda-forge, on loopback. Run as a module, it fetches the programs."""

import secrets
import socket
import subprocess

from argyll.local.process import LOOPBACK, Process, free_port
from argyll.local.servers import fetch


def programs():
    return fetch("rabbitmq-server")


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Epmd(Process):
    """Erlang's port mapper. A node that finds none starts one that outlives it."""

    def __init__(self, folder):
        super().__init__("epmd", folder / "epmd.log")
        self.port = free_port()

    def start(self):
        self._spawn([programs() / "bin/epmd", "-address", LOOPBACK, "-port", str(self.port)])
        self.wait_until(lambda: _listens(self.port))


class RabbitMQ(Process):
    """Its TLS port has a self-signed `certificate`, which is for `localhost` alone."""

    start_seconds = 180  # a new node is slow to start on a busy machine
    stop_seconds = 0  # nothing that it holds is needed again

    def __init__(self, folder, epmd):
        super().__init__("rabbitmq", folder / "rabbitmq.log")
        self.port, self.tls_port, self.password = free_port(), free_port(), secrets.token_hex(16)
        self.url = f"amqp://shop:{self.password}@{LOOPBACK}:{self.port}//"
        self.certificate = folder / "certificate.pem"
        self._folder, self._epmd = folder, epmd

    def start(self):
        folder, prefix = self._folder, programs()
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out"
        subprocess.run([*request.split(), self.certificate], cwd=folder, check=True, capture_output=True)
        settings = {
            "listeners.tcp.1": f"{LOOPBACK}:{self.port}",
            "listeners.ssl.1": f"{LOOPBACK}:{self.tls_port}",
            "ssl_options.certfile": self.certificate,
            "ssl_options.keyfile": folder / "key.pem",
            "ssl_options.verify": "verify_none",
            "default_user": "shop",
            "default_pass": f"'{self.password}'",
        }
        (folder / "rabbitmq.conf").write_text(
            "".join(f"{name} = {value}\n" for name, value in settings.items())
        )
        (folder / "plugins").write_text("[].")
        # One scheduler that does not spin, and the port for other nodes on loopback too.
        erlang = "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false"
        environ = {
            "PATH": f"{prefix / 'bin'}:/usr/bin:/bin",
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "ERL_EPMD_ADDRESS": LOOPBACK,
            "ERL_EPMD_PORT": str(self._epmd.port),
            "ERL_FLAGS": f"{erlang} -kernel inet_dist_use_interface {{127,0,0,1}}",
            "RABBITMQ_NODENAME": "test@localhost",
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder),
            "RABBITMQ_LOGS": "-",
        }
        self._spawn([prefix / "lib/rabbitmq/sbin/rabbitmq-server"], cwd=folder, env=environ)
        self.wait_until(lambda: "Server startup complete" in self.log.read_text())


if __name__ == "__main__":
    programs()
