"""An ext_pillar that serves what pillarline has compiled: a whole pillar, or an exception.

    ext_pillar:
      - pillarline:
          redis_url: redis://salt:PASSWORD@redis.example.com
          api_url: https://pillarline.example.com
          api_token: TOKEN

Installing can be copying this one file, so it holds all that it needs and imports only the standard
library: Salt skips an ext_pillar that fails to import, and runs states without its data. Only a record
that is encrypted needs `cryptography`, which Salt itself depends on.
"""

from __future__ import annotations

import base64
import contextlib
import datetime
import hashlib
import hmac
import http.client
import itertools
import json
import logging
import math
import os
import random
import re
import socket
import ssl
import sys
import threading
import time
import types
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlsplit

if TYPE_CHECKING:
    __opts__: Mapping[str, Any]
    __grains__: Mapping[str, Any]
    __salt__: Mapping[str, Callable[..., Any]]

log = logging.getLogger(__name__)

FORMATS = ("1", "2")
TAG = "$pillarline:"
NO_KEY = "none"
NONCE_BYTES = 12
LABEL_KEY = "_pillarline"
DIFFERENCES_LOGGED = 20
# The service has tighter limits, which name the line. These hold whatever a record or a server says.
MOST_CALLS = 1000
MOST_REQUEST_BYTES = 16 * 1024 * 1024
REPORT_RETRY_SECONDS = 5
REPORTS_AT_ONCE = 200
MOST_REPORTS_KEPT = 200_000


class PillarlineError(Exception):
    """Its message reaches the minion, so it holds no value, password, token or key."""


class NoCompile(PillarlineError):
    """The service gave no result, so a stored one may stand in, with a label."""


class Settings(NamedTuple):
    redis_url: str = ""
    api_url: str = ""
    api_token: str = ""
    api_ca_file: str = ""
    timeout: float = 2
    compile_timeout: float = 30
    max_age: float = 0
    stale_after: float = 900
    tls_ca_file: str = ""
    tls_cert_file: str = ""
    tls_key_file: str = ""
    sentinel_username: str = ""
    sentinel_password: str = ""
    store_key: str = ""
    store_key_file: str = ""
    allow_functions: Sequence[str] = ()
    shadow: bool = False
    shadow_ignore: Sequence[str] = ()


def read_settings(options: Mapping[str, Any]) -> Settings:
    kinds: dict[type, tuple[tuple[type, ...], str]] = {
        str: ((str,), "text"),
        int: ((int, float), "a number of seconds"),
        bool: ((bool,), "true or false"),
        tuple: ((list, tuple), "a list"),
    }
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in Settings._fields:
            raise PillarlineError(f"unknown option {name}; the options are {', '.join(Settings._fields)}")
        accepted, description = kinds[type(Settings._field_defaults[name])]
        if not isinstance(value, accepted) or (isinstance(value, (int, float)) and value < 0):
            raise PillarlineError(f"the option {name} must be {description}")
    if not all(isinstance(entry, str) for entry in given.get("allow_functions", ())):
        raise PillarlineError(
            "the option allow_functions must be a list of names, with no space after a colon"
        )
    if not given.get("redis_url"):
        raise PillarlineError("the option redis_url is required")
    # The HTTP client's own complaint would quote the token.
    if not re.fullmatch(r"\s*[!-~]*\s*", given.get("api_token", "")):
        raise PillarlineError("the option api_token must be one word of ASCII")
    if given.get("store_key") and given.get("store_key_file"):
        raise PillarlineError("give the option store_key or store_key_file, not both")
    return Settings(**given)


def tls_context(ca_file: str, cert_file: str = "", key_file: str = "") -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=ca_file or None)
    # From 3.13 Python is strict about extensions that plain `openssl req -x509` leaves out of a CA.
    # The service accepts such a CA. The chain and the host name are checked all the same.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if cert_file:
        context.load_cert_chain(cert_file, key_file or None)
    return context


def kept(name: str, first: Any) -> Any:
    """Salt runs this file anew for each request, so what must last waits outside it. A fork starts afresh."""
    keeper = sys.modules.setdefault("_pillarline_connections", types.ModuleType("connections"))
    return vars(keeper).setdefault(f"{name} {os.getpid()}", first)


# Redis


Command = Sequence[str]


class RedisRefusal(Exception):
    """An error reply."""


class RedisFull(PillarlineError):
    """It has reached its maxmemory."""


class RedisAddress(NamedTuple):
    path: str
    hosts: list[tuple[str, int]]
    tls: bool
    sentinel_master: str
    username: str
    password: str
    database: str


def parse_redis_url(url: str) -> RedisAddress:
    # The parser's own messages quote the URL, and so its password.
    problem = PillarlineError("redis_url must be a redis://, rediss://, redis+sentinel:// or unix:// URL")
    try:
        parts = urlsplit(url)
        is_sentinel = parts.scheme in ("redis+sentinel", "rediss+sentinel")
        authorities = [urlsplit(f"//{host}") for host in parts.netloc.rpartition("@")[2].split(",")]
        hosts = [(a.hostname or "localhost", a.port or (26379 if is_sentinel else 6379)) for a in authorities]
    except ValueError:
        raise problem from None
    path, master, database = "", "", parts.path[1:]
    if parts.scheme == "unix" or url.startswith("/"):
        path, database = unquote(parts.path), ""
    elif is_sentinel:
        master, _, database = database.partition("/")
    if not (path or master or parts.scheme in ("redis", "rediss")):
        raise problem
    query = dict(parse_qsl(parts.query))
    # A bare / ? or # in a password ends the host early, and messages would show a part of it as the host.
    if not path and "@" in parts.path + parts.fragment + ("" if "password" in query else parts.query):
        raise PillarlineError("in redis_url, write a password's / ? and # as %2F %3F and %23")
    if not query.keys() <= {"db", "username", "password"}:
        raise PillarlineError('after its "?", redis_url takes only db, username and password')
    return RedisAddress(
        path=path,
        hosts=hosts,
        tls=parts.scheme.startswith("rediss"),
        sentinel_master=unquote(master),
        username=unquote(parts.username or "") or query.get("username", ""),
        password=unquote(parts.password or "") or query.get("password", ""),
        database=database or query.get("db", ""),
    )


def read_reply(stream: BinaryIO) -> Any:
    line = stream.readline()
    if not line.endswith(b"\r\n"):
        raise ConnectionError("the connection closed")
    kind, rest = line[:1], line[1:-2]
    if kind == b"+":
        return rest.decode()
    if kind == b"-":
        # Redis quotes the arguments of a command that it does not know, such as a renamed AUTH.
        raise RedisRefusal(rest.decode().partition(", with args")[0])
    if kind not in (b":", b"$", b"*"):
        raise ConnectionError("the server does not speak Redis's protocol")
    number = int(rest)
    if kind == b":":
        return number
    if number < 0:
        return None
    if kind == b"*":
        return [read_reply(stream) for _ in range(number)]
    data = stream.read(number + 2)
    if len(data) < number + 2:
        raise ConnectionError("the connection closed")
    return data[:-2].decode()


def exchange(connection: socket.socket, commands: Sequence[Command]) -> list[Any]:
    request = bytearray()
    for command in commands:
        request += b"*%d\r\n" % len(command)
        for word in map(str.encode, command):
            request += b"$%d\r\n%b\r\n" % (len(word), word)
    connection.sendall(request)
    with connection.makefile("rb") as stream:
        return [read_reply(stream) for _ in commands]


def as_hash(flat: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(flat[::2], flat[1::2]))


def sign_in(username: str, password: str) -> list[Command]:
    if username:
        return [("AUTH", username, password)]
    return [("AUTH", password)] if password else []


class Redis:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.address = parse_redis_url(settings.redis_url)
        self.tls_files = (settings.tls_ca_file, settings.tls_cert_file, settings.tls_key_file)
        self.idle: list[socket.socket] = kept("pools", {}).setdefault(
            (settings.redis_url, self.tls_files), []
        )

    def read(self, *commands: Command, blocks_for: float = 0) -> list[Any]:
        """One round trip. The commands may be sent twice, so they must change nothing."""
        try:
            try:
                return self._use(self.idle.pop(), [], commands, blocks_for)
            except (IndexError, OSError, RedisRefusal):
                pass  # None was idle, or Redis has restarted or failed over since.
            greeting = sign_in(self.address.username, self.address.password)
            greeting += [("SELECT", self.address.database)] if self.address.database else []
            return self._use(self._connect(), greeting, commands, blocks_for)
        except OSError as error:
            raise PillarlineError(f"cannot reach Redis at {self._place()}: {error}") from None
        except RedisRefusal as error:
            kind = RedisFull if str(error).startswith("OOM ") else PillarlineError
            raise kind(f"Redis at {self._place()} refused: {error}") from None

    def read_at_one_moment(self, *commands: Command) -> list[Any]:
        """The replies, and then the time."""
        try:
            return list(self.read(("MULTI",), *commands, ("TIME",), ("EXEC",))[-1])
        except RedisFull:
            pass  # Redis 7.0 then refuses every transaction, so read until two readings agree.
        while True:
            replies = self.read(*commands, *commands, ("TIME",))
            if replies[: len(commands)] == replies[len(commands) : -1]:
                return replies[len(commands) :]

    def _use(
        self, connection: socket.socket, greeting: list[Command], commands: Sequence[Command], wait: float
    ) -> list[Any]:
        # After a failover the old master answers as a replica, whose data may be behind.
        role_check: list[Command] = [("HELLO",)] if self.address.sentinel_master else []
        try:
            connection.settimeout(self.settings.timeout + wait)
            replies = exchange(connection, [*greeting, *role_check, *commands])[len(greeting) :]
            if role_check and as_hash(replies.pop(0))["role"] != "master":
                raise ConnectionError("the server that Sentinel named is no longer the master")
        except BaseException:
            connection.close()
            raise
        self.idle.append(connection)
        return replies

    def _connect(self) -> socket.socket:
        if not self.address.path:
            return self._dial(
                self._ask_sentinels() if self.address.sentinel_master else self.address.hosts[0]
            )
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(self.settings.timeout)
            connection.connect(self.address.path)
        except OSError:
            connection.close()
            raise
        return connection

    def _dial(self, host: tuple[str, int]) -> socket.socket:
        context = tls_context(*self.tls_files) if self.address.tls else None
        connection = socket.create_connection(host, self.settings.timeout)
        return context.wrap_socket(connection, server_hostname=host[0]) if context else connection

    def _ask_sentinels(self) -> tuple[str, int]:
        question = sign_in(self.settings.sentinel_username, self.settings.sentinel_password)
        question.append(("SENTINEL", "get-master-addr-by-name", self.address.sentinel_master))
        problems = []
        for sentinel in self.address.hosts:
            try:
                with self._dial(sentinel) as connection:
                    master = exchange(connection, question)[-1]
                if master:
                    return master[0], int(master[1])
                problems.append(f"no master is named {self.address.sentinel_master}")
            except (OSError, RedisRefusal) as error:
                problems.append(str(error))
        raise ConnectionError(f"no Sentinel gave the master's address ({'; '.join(problems)})")

    def _place(self) -> str:
        return self.address.path or ",".join(f"{host}:{port}" for host, port in self.address.hosts)


# Values


def looks_tagged(mapping: Mapping[Any, Any]) -> bool:
    return len(mapping) == 1 and str(next(iter(mapping))).startswith(TAG)


def with_tags(value: Any) -> Any:
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value) and not looks_tagged(value):
            return {key: with_tags(item) for key, item in value.items()}
        return {f"{TAG}dict": with_tags(list(value.items()))}
    if isinstance(value, (list, tuple, set)):
        return [with_tags(item) for item in value]
    if isinstance(value, bytes):
        return {f"{TAG}bytes": base64.b64encode(value).decode()}
    if isinstance(value, float) and not math.isfinite(value):
        return {f"{TAG}float": repr(value)}
    return value


def with_exact_tags(value: Any) -> Any:
    """For an answer, which a template sees before anything has made lists of its tuples."""
    if isinstance(value, Mapping):
        is_ordered = isinstance(value, OrderedDict)
        if not is_ordered and all(isinstance(key, str) for key in value) and not looks_tagged(value):
            return {key: with_exact_tags(item) for key, item in value.items()}
        pairs = [[with_exact_tags(key), with_exact_tags(item)] for key, item in value.items()]
        return {f"{TAG}{'ordered' if is_ordered else 'dict'}": pairs}
    if isinstance(value, tuple):
        return {f"{TAG}tuple": with_exact_tags(list(value))}
    if isinstance(value, (set, frozenset)):
        return {f"{TAG}set": with_exact_tags(sorted(value, key=repr))}
    if isinstance(value, (list, Iterator, MappingView)):
        return [with_exact_tags(item) for item in value]  # type: ignore[union-attr]
    return str(value) if isinstance(value, (datetime.date, datetime.time)) else with_tags(value)


def as_key(key: Any) -> Any:
    return tuple(map(as_key, key)) if isinstance(key, list) else key


def without_tag(mapping: dict[str, Any]) -> Any:
    if not looks_tagged(mapping):
        return mapping
    ((tag, content),) = mapping.items()
    if tag == f"{TAG}dict":
        return {as_key(key): item for key, item in content}
    if tag == f"{TAG}ordered":
        return OrderedDict(content)
    if tag == f"{TAG}tuple":
        return tuple(content)
    if tag == f"{TAG}set":
        return set(content)
    if tag == f"{TAG}bytes":
        return base64.b64decode(content, validate=True)
    if tag == f"{TAG}float":
        return float(content)
    raise PillarlineError(f"this adapter does not know the tag {tag}: upgrade it")


def encode(value: Any) -> str:
    return json.dumps(with_tags(value), default=str)


def decode(text: str) -> Any:
    return json.loads(text, object_hook=without_tag)


# Encryption


def derive_key(store_key: bytes, purpose: str) -> bytes:
    """HKDF-SHA256 with no salt, for one block of output."""
    extracted = hmac.digest(bytes(32), store_key, "sha256")
    return hmac.digest(extracted, f"pillarline {purpose}\x01".encode(), "sha256")


def read_minion_keys(settings: Settings, minion: str) -> dict[str, bytes]:
    """This minion's keys, by the id of the store key that each comes from."""
    setting = settings.store_key.strip() or NO_KEY
    if settings.store_key_file:
        try:
            with open(settings.store_key_file, encoding="utf-8-sig", errors="replace") as file:
                setting = file.read()
        except OSError as error:
            raise PillarlineError(f"cannot read store_key_file: {error.strerror}") from None
    found = {}
    for entry in map(str.strip, setting.split(",")):
        if entry == NO_KEY:
            found[NO_KEY] = b""
        elif own := re.fullmatch(r"plm_([0-9a-f]{8})_([0-9a-f]{64})", entry):
            found[own[1]] = bytes.fromhex(own[2])
        elif re.fullmatch(r"plk_[0-9a-f]{64}", entry):
            store_key = bytes.fromhex(entry[4:])
            purpose = f"minion {hashlib.sha256(minion.encode()).hexdigest()}"
            found[derive_key(store_key, "id")[:4].hex()] = derive_key(store_key, purpose)
        else:
            raise PillarlineError("the store key must be keys that pillarline made, with commas between them")
    return found


def open_record(stored: Mapping[str, str], name: str, keys: Mapping[str, bytes]) -> Mapping[str, str]:
    """`name` is the record's key in Redis, to which its encryption is bound."""
    if "sealed" not in stored:
        # Or else anyone who can write to Redis could hand a minion a pillar.
        if stored and NO_KEY not in keys:
            raise PillarlineError(
                f'the record is not encrypted: add ",{NO_KEY}" to the store key while the store moves to it'
            )
        return stored
    key_id, _, payload = stored["sealed"].partition(":")
    if key_id == NO_KEY or key_id not in keys:
        held = "store_key is not set" if list(keys) == [NO_KEY] else f"the adapter has only {', '.join(keys)}"
        raise PillarlineError(f"the record is encrypted with the store key {key_id[:8]}, and {held}")
    try:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    except ImportError:
        raise PillarlineError("the record is encrypted, and Salt's Python lacks cryptography") from None
    try:
        data = base64.b64decode(payload, validate=True)
        text = AESGCM(keys[key_id]).decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], name.encode()).decode()
    except (InvalidTag, ValueError):
        raise PillarlineError(
            "the record does not decrypt: the key is another minion's, or the record was changed"
        ) from None
    fields, _, pillar = text.partition("\n")
    return {**json.loads(fields), **({"pillar": pillar} if pillar else {})}


# Outside calls

# Each runs the function that its first argument names, so an entry must name that too.
BY_NAME = {"saltutil.runner": "name", "saltutil.wheel": "name", "publish.runner": "fun"}
# These can also be made to run other functions, so only their exact names allow them.
DISPATCHERS = """
    saltutil.* saltcheck.* publish.* state.* schedule.* event.* jinja.* mine.send mine.update test.cross_test
    slsutil.renderer cp.get_template file.*manage* file.apply_template_on_contents pillar.ext
""".split()


def is_allowed(entries: Sequence[str], name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    if name in BY_NAME:
        targets = [*args[:1], *([kwargs[BY_NAME[name]]] if BY_NAME[name] in kwargs else [])]
        return len(targets) == 1 and isinstance(targets[0], str) and f"{name}:{targets[0]}" in entries
    if any(fnmatchcase(name, pattern) for pattern in DISPATCHERS):
        return name in entries
    return any(fnmatchcase(name, entry) for entry in entries)


class Outside:
    """Runs one request's calls, for the minion that is asking."""

    def __init__(self, allow_functions: Sequence[str]) -> None:
        self.allow_functions = allow_functions
        self.answers: list[dict[str, str | None]] = []

    def answer(self, call: str) -> str | None:
        """None for a call that this master does not run."""
        if len(self.answers) >= MOST_CALLS:
            raise PillarlineError(f"the pillar makes more than {MOST_CALLS} outside calls")
        name, args, kwargs = decode(call)
        is_ours = is_allowed(self.allow_functions, name, args, kwargs) and name in __salt__
        result = self._run(name, args, kwargs) if is_ours else None
        self.answers.append({"call": call, "result": result})
        return result

    def _run(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
        try:
            result = __salt__[name](*args, **kwargs)
        except (Exception, SystemExit) as error:
            # Its text may quote a secret.
            raise PillarlineError(f"{name} raised {type(error).__name__} on the master") from None
        if name in BY_NAME and isinstance(result, str) and result.startswith("Exception occurred in "):
            raise PillarlineError(f"what {name} ran has raised on the master")
        try:
            return json.dumps(with_exact_tags(result))
        except (TypeError, ValueError, RecursionError):
            raise PillarlineError(f"{name} gave something that is not pillar data") from None


# Records


class Request(NamedTuple):
    minion: str
    pillarenv: str | None
    saltenv: str | None
    grains: Mapping[str, Any]
    extra: Mapping[str, Any]
    learn: bool
    # The master that has the minion's key, if the request came from the minion's own Salt.
    master: str | None
    # What Salt has compiled before the adapter's turn, and whether that may hold an override.
    pillar: Mapping[Any, Any]
    override: bool
    salt_version: int | None


class Published(NamedTuple):
    record: Mapping[str, str]
    environment: Mapping[str, str]
    now_ms: int


def environment_name(pillarenv: str | None, saltenv: str | None) -> str:
    return ":".join(quote(str(part or ""), safe="") for part in (pillarenv, saltenv))


def check_format(*hashes: Mapping[str, str]) -> None:
    for fields in hashes:
        if fields and fields.get("format") not in FORMATS:
            found, known = fields.get("format"), " and ".join(FORMATS)
            raise PillarlineError(f"Redis holds format {found} and this adapter reads {known}: upgrade it")


def follow_route(
    current: Mapping[str, str], upcoming: Mapping[str, str], environment: Mapping[str, str]
) -> tuple[Mapping[str, str], Mapping[str, str]]:
    """The slot that is routed to the minion, and the environment as that release has it."""
    record = upcoming if "run" in upcoming and upcoming["run"] == environment.get("run") else current
    rollout = json.loads(environment.get("rollout", "{}"))
    if "rollout" in record and record["rollout"] == rollout.get("run"):
        return record, {**environment, **rollout}
    return record, environment


def find_environment(redis: Redis, name: str, read: Callable[[str], list[Command]]) -> tuple[str, list[Any]]:
    """The environment that serves a name, then its hash, the replies to what `read` gives, and the time."""
    known: dict[tuple[str, str], str] = kept("environments", {})
    env, refused = known.pop((redis.settings.redis_url, name), name), set()
    while True:
        replies = redis.read_at_one_moment(("HGETALL", f"pillarline:environment:{env}"), *read(env))
        fields = as_hash(replies[0])
        check_format(fields)
        if env != name and name in json.loads(fields.get("names", "[]")):
            known[redis.settings.redis_url, name] = env
            return env, replies
        if env != name:
            refused.add(env)
            env = name
        elif fields.get("same_as", name) in (name, *refused):
            return env, replies
        else:
            env = fields["same_as"]


class Slots(NamedTuple):
    key: str
    current: Mapping[str, str]
    upcoming: Mapping[str, str]
    environment: Mapping[str, str]
    now_ms: int


def read_slots(redis: Redis, minion: str, name: str) -> Slots:
    prefix = f"pillarline:record:{quote(minion, safe='')}:"
    env, (*hashes, (seconds, microseconds)) = find_environment(
        redis, name, lambda env: [("HGETALL", prefix + env), ("HGETALL", f"{prefix}{env}:next")]
    )
    environment, current, upcoming = map(as_hash, hashes)
    check_format(current, upcoming)
    return Slots(
        prefix + env, current, upcoming, environment, int(seconds) * 1000 + int(microseconds) // 1000
    )


def record_under(record: Mapping[str, str], name: str) -> Mapping[str, str]:
    """Empty if the compile read the name, and has not been made with this one."""
    if "names" not in record:
        return record
    variants = [record, *json.loads(record.get("others", "[]"))]
    return next((variant for variant in variants if name in json.loads(variant["names"])), {})


def read_stored(settings: Settings, request: Request) -> Published:
    keys = read_minion_keys(settings, request.minion)
    name = environment_name(request.pillarenv, request.saltenv)
    slots = read_slots(Redis(settings), request.minion, name)
    record, environment = follow_route(slots.current, slots.upcoming, slots.environment)
    return Published(record_under(open_record(record, slots.key, keys), name), environment, slots.now_ms)


def inputs_of(record: Mapping[str, str]) -> dict[str, Any]:
    inputs: dict[str, Any] = json.loads(record.get("inputs", "{}"))
    return inputs


def digest_of(inputs: Mapping[str, Any], text: str) -> str:
    return hmac.new(inputs["key"].encode(), text.encode(), "sha256").hexdigest()[:32]


def why_unfit(stored: Published, request: Request) -> str | None:
    """How the request differs from the one that the record was compiled for. It runs no call."""
    record, environment, _ = stored
    if not record or not environment:
        return "nothing is stored for it"
    if record["status"] == "pending":
        return "it needs answers from this master"
    read = decode(record["grains"])
    names = [*read, *json.loads(record.get("absent_grains", "[]"))]
    names += request.grains if record.get("all_grains") else []
    for name in names:
        # As text, since Python holds 1, 1.0 and True equal and templates do not.
        then, now = (encode(grains[name]) if name in grains else None for grains in (read, request.grains))
        if then != now and name != "id":
            return f"its grain {name} has changed"
    if "extra" in record and encode(decode(record["extra"])) != encode(request.extra):
        return "its extra_minion_data has changed"

    inputs, pillar = inputs_of(record), request.pillar
    if not inputs.keys() <= {"key", "id", "salt", "pillar", "whole_pillar", "calls", "ask"}:
        return "it depends on inputs that this adapter cannot compare"
    if request.salt_version and inputs.get("salt", request.salt_version) != request.salt_version:
        return f"it was compiled for Salt {inputs['salt']}"
    for name, digest in inputs.get("pillar", ()):
        if digest != (digest_of(inputs, encode(pillar[name])) if name in pillar else None):
            return f"it reads {name} from an override or an earlier source"
    if "whole_pillar" in inputs and inputs["whole_pillar"] != digest_of(inputs, encode(pillar)):
        return "it reads an override or an earlier source"
    return None


class Doubt(NamedTuple):
    reason: str
    # Otherwise the record is known to be out of date.
    may_be_right: bool = False


def check_record(stored: Published, request: Request, outside: Outside) -> Doubt | None:
    """None if the record is what Salt would compile now."""
    if reason := why_unfit(stored, request):
        return Doubt(reason)
    inputs = inputs_of(stored.record)
    if inputs.get("ask"):
        return Doubt("it depends on Python, or on calls that cannot be repeated", may_be_right=True)
    # It stops at the first difference, since the later calls may depend on that answer.
    for call, digest in inputs.get("calls", ()):
        result, name = outside.answer(call), decode(call)[0]
        if result is None:
            return Doubt(f"this master's adapter does not run its call to {name}", may_be_right=True)
        if digest_of(inputs, result) != digest:
            return Doubt(f"{name} gives another answer")
    if int(stored.environment.get("renew_at", stored.now_ms)) < stored.now_ms:
        return Doubt("its environment is due for renewal", may_be_right=True)
    return None


class Response(NamedTuple):
    status: int
    text: bytes
    # Set if the service was too busy to take the request: the seconds after which to send it again.
    retry_after: int | None


def post(settings: Settings, route: str, body: Mapping[str, Any], patience: float) -> Response:
    url = urlsplit(settings.api_url)
    if url.scheme not in ("http", "https") or "@" in url.netloc:
        raise NoCompile("api_url is not set to an http:// or https:// URL with no password")
    text = json.dumps(body)
    if route == "compile" and len(text) > MOST_REQUEST_BYTES:
        raise PillarlineError(
            f"its grains, its pillar so far and its answers are over {MOST_REQUEST_BYTES} bytes"
        )
    headers = {"Authorization": f"Bearer {settings.api_token.strip()}", "Content-Type": "application/json"}
    # Not urllib: its proxies and redirects would hand the token to others.
    try:
        connection = (
            http.client.HTTPSConnection(
                url.netloc, timeout=settings.timeout, context=tls_context(settings.api_ca_file)
            )
            if url.scheme == "https"
            else http.client.HTTPConnection(url.netloc, timeout=settings.timeout)
        )
        try:
            connection.request("POST", f"{url.path.rstrip('/')}/api/v1/{route}", text, headers)
            connection.sock.settimeout(patience)
            response = connection.getresponse()
            wait = response.getheader("Retry-After", "")
            is_busy = response.status == 429 and wait.isdecimal()
            return Response(response.status, response.read(), int(wait) if is_busy else None)
        finally:
            connection.close()
    except (OSError, http.client.HTTPException) as error:
        raise NoCompile(f"the service at {url.netloc} did not answer: {error}") from None


def post_until_taken(settings: Settings, body: Mapping[str, Any]) -> Response:
    """Asks a busy service again, for as long as `compile_timeout` allows."""
    deadline = time.monotonic() + settings.compile_timeout
    patience = settings.compile_timeout
    while True:
        response = post(settings, "compile", body, patience)
        if response.retry_after is None:
            return response
        # Those that were refused together must not come back together.
        pause = max(response.retry_after, 1) + random.random()
        patience = deadline - time.monotonic() - pause
        if patience <= 0:
            return response
        time.sleep(pause)


def ask_service(settings: Settings, body: Mapping[str, Any]) -> Published | tuple[str, Any]:
    """The result, or else the call that the compile needs and what to resume it with."""
    status, text, _ = post_until_taken(settings, body)
    try:
        answer = json.loads(text)
        if status == 200 and "needs" in answer:
            return answer["needs"], answer["resume"]
        if status == 200:
            return Published(answer["record"], answer["environment"], answer["now"])
        explanation = answer["error"]
    except (ValueError, KeyError, TypeError):
        explanation = "the answer is not pillarline's"
    raise (PillarlineError if status == 409 else NoCompile)(f"the service answered {status}: {explanation}")


def compile_now(settings: Settings, request: Request, outside: Outside, reason: str) -> Published:
    body = request._asdict()
    body.update({name: encode(body[name]) for name in ("grains", "extra", "pillar")})
    if settings.allow_functions:
        body["answers"] = outside.answers
    while True:
        try:
            reply = ask_service(settings, body)
        except PillarlineError as error:
            # Once the master has given new answers, the stored record is no longer known to agree with them.
            kind = PillarlineError if "resume" in body else type(error)
            raise kind(f"{request.minion} must be compiled now, as {reason}, but {error}") from None
        if isinstance(reply, Published):
            check_format(reply.record, reply.environment)
            return reply
        call, body["resume"] = reply
        outside.answer(call)


def send_report(settings: Settings, route: str, body: Mapping[str, Any], patience: float) -> dict[str, Any]:
    status, text, _ = post(settings, route, body, patience)
    try:
        answer = dict(json.loads(text))
    except (ValueError, TypeError):
        raise NoCompile(f"the service answered {status}, and not as pillarline does") from None
    if status != 200:
        raise (PillarlineError if status == 400 else NoCompile)(
            f"the service answered {status}: {answer.get('error')}"
        )
    return answer


class Reporter:
    """Tells the service of the requests that Redis alone has answered. It never delays or fails one."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.is_sending = False
        # Both are by minion and name.
        self.waiting: dict[tuple[Any, ...], dict[str, Any]] = {}
        self.sent: dict[tuple[Any, ...], tuple[dict[str, Any], float]] = {}

    def add(self, settings: Settings, master: str | None, report: dict[str, Any]) -> None:
        place = (report["minion"], report["pillarenv"], report["saltenv"], report["learn"])
        with self.lock:
            last, until = self.sent.get(place, (None, 0))
            if (last == report and time.monotonic() < until) or len(self.waiting) >= MOST_REPORTS_KEPT:
                return
            self.waiting[place] = report
            if not self.is_sending:
                with contextlib.suppress(RuntimeError):
                    threading.Thread(target=self._send, args=(settings, master), daemon=True).start()
                    self.is_sending = True

    def _send(self, settings: Settings, master: str | None) -> None:
        while True:
            with self.lock:
                batch = dict(itertools.islice(self.waiting.items(), REPORTS_AT_ONCE))
                self.is_sending = bool(batch)
            if not batch:
                return
            body = {"master": master, "requests": [*batch.values()]}
            try:
                seconds = send_report(settings, "served", body, settings.compile_timeout).get(
                    "again_seconds", 0
                )
            except PillarlineError as error:
                log.debug("pillarline: cannot report what was served: %s", error)
                if isinstance(error, NoCompile):
                    time.sleep(REPORT_RETRY_SECONDS)
                    continue
                seconds = 0
            with self.lock:
                if len(self.sent) >= MOST_REPORTS_KEPT:
                    self.sent.clear()
                for place, report in batch.items():
                    self.sent[place] = report, time.monotonic() + seconds
                    if self.waiting[place] == report:
                        del self.waiting[place]


def report_served(
    settings: Settings, request: Request, environment: Mapping[str, str], inputs_id: str | None
) -> None:
    """`inputs_id` is that of a record whose answers have just been found to hold."""
    if settings.api_url and (request.learn or inputs_id):
        report = {name: getattr(request, name) for name in ("minion", "pillarenv", "saltenv", "learn")}
        rollout = int(environment["run"]) if "stage" in environment else None
        place = (settings.api_url, settings.api_token, request.master)
        reporter: Reporter = kept("reporters", {}).setdefault(place, Reporter())
        reporter.add(settings, request.master, {**report, "inputs": inputs_id, "rollout": rollout})


def describe_errors(record: Mapping[str, str], *, with_messages: bool) -> str:
    descriptions = []
    for error in json.loads(record["errors"]):
        place = ":".join(str(error[part]) for part in ("file", "line") if error.get(part))
        # With no file to point at, only the message says what is wrong, and no template wrote it.
        message = error["message"] if with_messages or not place else ""
        descriptions.append(": ".join(filter(None, [place, error["code"], message])))
    return "; ".join(descriptions)


def timestamp(milliseconds: str | int) -> str:
    moment = datetime.datetime.fromtimestamp(int(milliseconds) // 1000, datetime.timezone.utc)
    return moment.isoformat()


def age_label(published: Published, settings: Settings, unconfirmed: str | None) -> dict[str, Any] | None:
    """Says why the pillar may not be the newest. Raises if it is too old to serve."""
    record, environment, now_ms = published
    right_at = int(environment.get("checked_at", now_ms))
    commits = json.loads(environment.get("commits", "[]"))
    reason = environment.get("stale") or unconfirmed
    if unconfirmed and "id" in inputs_of(record):
        right_at = min(right_at, int(environment.get("refreshed_at", right_at)))
    if record["status"] == "last-good":
        last_good = json.loads(record["last_good"])
        right_at, commits = min(right_at, last_good["at"]), last_good["commits"]
        reason = f"the newest compile failed: {describe_errors(record, with_messages=False)}"
    age = (now_ms - right_at) / 1000
    if settings.max_age and age > settings.max_age:
        why = f" ({reason})" if reason else ""
        raise PillarlineError(f"the pillar is {age:.0f} s old, and max_age is {settings.max_age} s{why}")
    is_unwatched = now_ms > int(environment.get("stale_at", now_ms))
    if not reason and (is_unwatched or 0 < settings.stale_after < age):
        reason = "the service has not checked the sources lately"
    return {"stale": reason, "as_of": timestamp(right_at), "commits": commits} if reason else None


def fetch_pillar(
    settings: Settings, request: Request, *, with_messages: bool
) -> tuple[dict[Any, Any], dict[str, Any] | None]:
    """The minion's pillar, and a label if it is stale."""
    published = read_stored(settings, request)
    outside = Outside(settings.allow_functions)
    unconfirmed = None
    if doubt := check_record(published, request, outside):
        try:
            published = compile_now(settings, request, outside, doubt.reason)
        except NoCompile as error:
            if not doubt.may_be_right or published.record["status"] == "failed":
                raise
            unconfirmed = str(error)
            report_served(settings, request, published.environment, None)
    else:
        report_served(settings, request, published.environment, inputs_of(published.record).get("id"))
    if published.record["status"] not in ("ok", "last-good"):
        errors = describe_errors(published.record, with_messages=with_messages)
        raise PillarlineError(f"the pillar of {request.minion} failed to compile: {errors}")
    label = age_label(published, settings, unconfirmed)
    pillar = decode(published.record["pillar"])
    if not isinstance(pillar, dict):
        raise PillarlineError(f"the record of {request.minion} holds no mapping")
    return pillar, label


# Shadow mode


def differences(salts: Any, ours: Any, path: str = "") -> Iterator[str]:
    """Names keys, never values."""
    if isinstance(salts, Mapping) and isinstance(ours, Mapping):
        prefix = f"{path}:" if path else ""
        for key in {**salts, **ours}:
            if key in salts and key in ours:
                yield from differences(salts[key], ours[key], f"{prefix}{key}")
            else:
                yield f"{prefix}{key} (only in {'Salt' if key in salts else 'pillarline'})"
        if [key for key in salts if key in ours] != [key for key in ours if key in salts]:
            yield f"{path or '(top level)'} (key order)"
    elif isinstance(salts, list) and isinstance(ours, list) and len(salts) == len(ours):
        for index, pair in enumerate(zip(salts, ours)):
            yield from differences(*pair, f"{path}:{index}")
    elif encode(salts) != encode(ours):
        yield f"{path} (value)"


def log_comparison(settings: Settings, request: Request, salts: Mapping[Any, Any]) -> None:
    ours, _ = fetch_pillar(settings, request, with_messages=True)
    salts, ours = (
        {k: v for k, v in side.items() if k not in settings.shadow_ignore} for side in (salts, ours)
    )
    found = list(differences(salts, ours))
    if found:
        shown = ", ".join(found[:DIFFERENCES_LOGGED])
        log.warning("pillarline shadow: %s differs at %d keys: %s", request.minion, len(found), shown)
    else:
        log.info("pillarline shadow: %s matches", request.minion)


# Salt's entry point


def callers() -> Iterator[types.FrameType]:
    """Salt tells an ext_pillar little of why it is asked. The stack does."""
    frame: types.FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back


def salt_compile() -> Any:
    """Salt's `Pillar` object. Nothing else tells an override from an earlier source."""
    methods = (frame for frame in callers() if "self" in frame.f_code.co_varnames)
    return next((frame.f_locals["self"] for frame in methods if frame.f_code.co_name == "ext_pillar"), None)


def master_name(opts: Mapping[str, Any]) -> str:
    """Stands for one set of accepted keys. Masters may well share an id, a key and even a host name."""
    name = f"{socket.gethostname()}:{opts.get('pki_dir')}"
    # A link is made in one step, so workers that race agree on its text.
    link = os.path.join(str(opts.get("cachedir")), "pillarline-master")
    with contextlib.suppress(OSError):
        if not os.path.islink(link):
            os.symlink(os.urandom(8).hex(), link)
    return f"{name}:{os.readlink(link)}" if os.path.islink(link) else name


def salt_version() -> int | None:
    info = getattr(sys.modules.get("salt.version"), "__version_info__", None)
    return info and (3008 if info[0] >= 3008 else 3007)


def current_request(
    minion_id: str, pillar: Mapping[Any, Any], extra_minion_data: Mapping[str, Any] | None
) -> Request:
    grains = dict(__grains__)
    modules = {str(frame.f_globals.get("__name__")) for frame in callers()}
    # A runner may make grains up, wherever it runs. That of `state.orch` asks for the master's own pillar.
    runners = {
        name.rpartition(".")[2] for name in modules if re.match(r"salt\.(loaded\.\w+\.)?runners\.", name)
    }
    is_masters_own = __opts__.get("__role") == "master" and minion_id == __opts__.get("id")
    is_made_up = bool(runners - {"state"}) or (__opts__.get("__cli") == "salt-run" and not is_masters_own)
    learn = grains.get("id") == minion_id and not is_made_up
    has_key = any(
        f.f_code.co_name == "_pillar" and f.f_globals.get("__name__") == "salt.master" for f in callers()
    )
    master = master_name(__opts__) if has_key else None
    pillarenv, saltenv = (str(__opts__.get(name) or "") or None for name in ("pillarenv", "saltenv"))
    override = bool(getattr(salt_compile(), "pillar_override", pillar))
    extra = extra_minion_data or {}
    return Request(
        minion_id, pillarenv, saltenv, grains, extra, learn, master, pillar, override, salt_version()
    )


def report_link(settings: Settings, minion_id: str) -> str:
    if not settings.api_url or "@" in settings.api_url:
        return "`pillarline failures`"
    return f"{settings.api_url.rstrip('/')}/#/failures?minion={quote(minion_id, safe='')}"


def ext_pillar(
    minion_id: str,
    pillar: Mapping[Any, Any],
    extra_minion_data: Mapping[str, Any] | None = None,
    **options: Any,
) -> dict[Any, Any]:
    """Raises on any failure: that alone stops a state run whatever the later sources return."""
    if options.get("shadow") is True:
        try:
            settings = read_settings(options)
            earlier = {key: pillar[key] for key in settings.shadow_ignore if key in pillar}
            incoming = {**earlier, **getattr(salt_compile(), "pillar_override", {})}
            log_comparison(settings, current_request(minion_id, incoming, extra_minion_data), pillar)
        except Exception as error:  # Nothing here may change what Salt serves.
            log.warning("pillarline shadow: %s could not be compared: %s", minion_id, error)
        return {}

    settings = read_settings(options)
    request = current_request(minion_id, pillar, extra_minion_data)
    with_messages = not __opts__.get("pillar_safe_render_error", True)
    try:
        compiled, label = fetch_pillar(settings, request, with_messages=with_messages)
    except PillarlineError as error:
        reason = str(error).rstrip(".")
        raise PillarlineError(f"{reason}. See {report_link(settings, minion_id)}") from None
    if label:
        log.warning("pillarline: the pillar of %s is as of %s: %s", minion_id, label["as_of"], label["stale"])
        compiled[LABEL_KEY] = label
    return compiled
