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


@pytest.fixture
def certificate(folder):
    if not shutil.which("openssl") and not os.environ.get("CI"):
        pytest.skip("openssl is not installed")
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    return cert, key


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
            server.requests.append(
                {"path": self.path, "authorization": self.headers["Authorization"], **body}
            )
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps(server.answer).encode())

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.status = [], 200
    server.answer = {
        "record": {"format": "1", "status": "ok", "pillar": '{"fresh": true}', "grains": "{}"},
        "environment": {"format": "1", "checked_at": str(int(time.time() * 1000))},
        "now": int(time.time() * 1000),
    }
    server.options = {"api_url": f"http://127.0.0.1:{server.server_port}", "api_token": "the-token"}
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
