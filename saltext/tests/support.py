import importlib.util
import socket
import time

from saltext.pillarline.pillar import pillarline as adapter

RECORD = {"format": 2, "status": "ok", "pillar": '{"stored": true}', "grains": "{}"}
MINION_RULES = "%R~pillarline:record:web1:* %R~pillarline:environment:* +hgetall +multi +exec +time +select"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(check):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            if check():
                return
        except (OSError, adapter.RedisRefusal):
            pass
        time.sleep(0.02)
    raise TimeoutError


def ms_ago(seconds):
    return int((time.time() - seconds) * 1000)


class Server:
    def __init__(self, process, port, path):
        self.process, self.port, self.path = process, port, path
        self.url = f"redis://127.0.0.1:{port}"

    def call(self, *words):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.path)
            return adapter.exchange(connection, [[str(word) for word in words]])[0]

    def statistic(self, name, section="default"):
        return dict(line.split(":", 1) for line in self.call("INFO", section).split() if ":" in line)[name]

    def store(self, minion="web1", environment=":", state=(), **fields):
        """Writes the two hashes of docs/record-format.md. The key parts are already encoded."""
        state = {"format": 2, "run": 1, "commits": '["abc"]', "checked_at": ms_ago(0), **dict(state)}
        self.set_fields(f"record:{minion}:{environment}", {**RECORD, **fields})
        self.set_fields(f"environment:{environment}", state)

    def store_next(self, minion="web1", environment=":", **fields):
        """Fills the minion's next slot for run 2, which leaves the route as it is."""
        record = {**RECORD, "pillar": '{"next": true}', "run": 2, **fields}
        self.set_fields(f"record:{minion}:{environment}:next", record)

    def route(self, environment=":", **fields):
        self.set_fields(f"environment:{environment}", fields)

    def set_fields(self, key, fields):
        self.call("HSET", f"pillarline:{key}", *(word for pair in fields.items() for word in pair))

    def kill(self):
        self.process.kill()
        self.process.wait()


def ask(redis_url, minion="web1", grains=(), opts=(), pillar=(), functions=(), **options):
    """Calls the adapter as Salt does: the lone file, run anew, with Salt's globals put into it."""
    spec = importlib.util.spec_from_file_location("salt.loaded.ext.pillar.pillarline", adapter.__file__)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.__grains__ = {"id": minion, **dict(grains)}
    module.__opts__ = dict(opts)
    module.__salt__ = dict(functions)
    return module.ext_pillar(minion, dict(pillar), redis_url=redis_url, **{"timeout": 20, **options})
