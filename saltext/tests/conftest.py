import http.server
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pytest
from support import Server, free_port, wait_for


@pytest.fixture
def folder():
    # Not tmp_path, which can be too long for a unix socket.
    with tempfile.TemporaryDirectory() as path:
        yield Path(path)


@pytest.fixture
def start_redis(folder):
    servers = []

    def start(*lines, port=None, sentinel=False):
        port = port or free_port()
        home = Path(tempfile.mkdtemp(dir=folder))
        config = [f"port {port}", "bind 127.0.0.1", 'save ""', f"unixsocket {home}/socket", *lines]
        (home / "redis.conf").write_text("\n".join(config))
        command = [os.environ.get("REDIS_SERVER", "redis-server"), str(home / "redis.conf")]
        process = subprocess.Popen(command + ["--sentinel"] * sentinel, cwd=home, stdout=subprocess.DEVNULL)
        servers.append(Server(process, port, str(home / "socket")))
        wait_for(lambda: servers[-1].call("PING"))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def redis(start_redis):
    return start_redis()


@pytest.fixture(params=["self-signed", "signed by a plain CA"])
def certificate(request, folder):
    """The files of a certificate for 127.0.0.1, of its key, and of the CA to trust."""
    if not shutil.which("openssl") and not os.environ.get("CI"):
        pytest.skip("openssl is not installed")

    def openssl(words):
        subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True)

    new = "req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    name = "subjectAltName=IP:127.0.0.1"
    if request.param == "self-signed":
        openssl(f"{new} -x509 -subj /CN=test -addext {name} -keyout key.pem -out cert.pem")
        shutil.copy(folder / "cert.pem", folder / "ca.pem")
    else:
        (folder / "names").write_text(name)
        openssl(f"{new} -x509 -subj /CN=ca -keyout ca.key -out ca.pem")
        openssl(f"{new} -subj /CN=test -keyout key.pem -out csr.pem")
        openssl("x509 -req -in csr.pem -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out cert.pem")
    return [str(folder / file) for file in ("cert.pem", "key.pem", "ca.pem")]


@pytest.fixture
def silent_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.fixture
def service():
    """Stands in for POST /api/v1/compile, to show what is asked. The system tests use the real one."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            (server.reports if self.path.endswith("/served") else server.requests).append(
                {"path": self.path, "authorization": self.headers["Authorization"], **body}
            )
            if server.refusals:
                self.send_response(429)
                self.send_header("Retry-After", server.refusals.pop(0))
                self.end_headers()
                self.wfile.write(b'{"error": "too many are waiting"}')
                return
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps(server.answer).encode())

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.reports, server.status = [], [], 200
    # The Retry-After of each request that it is to refuse first.
    server.refusals = []
    server.answer = {
        "record": {"format": "2", "status": "ok", "pillar": '{"fresh": true}', "grains": "{}"},
        "environment": {"format": "2", "checked_at": str(int(time.time() * 1000))},
        "now": int(time.time() * 1000),
    }
    server.options = {"api_url": f"http://127.0.0.1:{server.server_port}", "api_token": "the-token"}
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
