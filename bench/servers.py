"""Starts each server on loopback, in a temporary home, with its telemetry off."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from client import Connection

CHECKREIN = os.environ["CHECKREIN"]
ADMIN = "admin-token-of-the-benchmark"
LITELLM_KEY = "sk-key-of-the-benchmark"

FIVE: dict[str, tuple[str, dict[str, Any]]] = {
    "calls": ("safety.max_tool_calls_per_session", {"limit": 100_000_000}),
    "loop": ("safety.detect_loop", {}),
    "budget": ("cost.cost_budget", {"max_cost_usd": 10_000}),
    "github": ("github.github_policy", {"write_repos": ["acme/shop"]}),
    "blast_radius": ("orchestration.blast_radius", {}),
}
"""The same handlers, with the same parameters, in Checkrein and in Omnigent."""

POLICIES = {
    name: {
        "type": "function",
        "function": {"path": f"omnigent.policies.builtins.{path}", "arguments": params},
    }
    for name, (path, params) in FIVE.items()
}

SIX: dict[str, Any] = {"policies": POLICIES | {"mask": {"handler": "pii.mask"}}}

QUIET = {
    "DO_NOT_TRACK": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "OMNIGENT_DISABLE_CATALOG_LOOKUP": "1",
    "OMNIGENT_DISABLE_KEYRING": "1",
    "OMNIGENT_NO_UPDATE_CHECK": "1",
    "TENSORZERO_DISABLE_PSEUDONYMOUS_USAGE_ANALYTICS": "1",
}

TENSORZERO = """
import time, tensorzero
gateway = tensorzero._start_http_gateway(
    config_file="tensorzero.toml", clickhouse_url=None, postgres_url=None, valkey_url=None,
    async_setup=False)
open("tensorzero.url", "w").write(gateway.base_url)
time.sleep(86400)
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@dataclass(frozen=True)
class Checkrein:
    """A running server."""

    port: int
    process: Path
    data: Path

    def cpu_seconds(self) -> float:
        user, system = (self.process / "stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_bytes(self, anew: bool = False) -> int:
        """The most resident memory that it has had, or with `anew` what it has now."""
        if anew:
            (self.process / "clear_refs").write_text("5")
        return int((self.process / "status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


class Servers(ExitStack):
    """Each shared server starts when its port is first asked for. All stop with the block."""

    def __init__(self, home: Path) -> None:
        super().__init__()
        self.home = home
        self.env = QUIET | {"PATH": os.environ["PATH"], "HOME": str(home)}
        self.env |= {"CHECKREIN_ADMIN_TOKEN": ADMIN, "KEY": "none"}

    def write(self, name: str, text: str) -> Path:
        (self.home / name).write_text(text)
        return self.home / name

    def start(self, *command: object, port: int | None = None) -> subprocess.Popen[bytes]:
        log = self.home / f"{port}.log"
        output = self.enter_context(log.open("wb"))
        words = [str(word) for word in command]
        process = subprocess.Popen(words, cwd=self.home, env=self.env, stdout=output, stderr=output)
        self.callback(process.wait)
        self.callback(process.kill)
        while port and process.poll() is None:
            with suppress(ConnectionError):
                socket.create_connection(("127.0.0.1", port)).close()
                return process
            time.sleep(0.1)
        if port:
            raise RuntimeError(f"{command[0]} did not start: {log.read_text()[-2000:]}")
        return process

    @cached_property
    def provider(self) -> int:
        port = free_port()
        self.start(sys.executable, Path(__file__).with_name("provider.py"), port, port=port)
        return port

    def config(self, rules: dict[str, Any]) -> Path:
        url = f"http://127.0.0.1:{self.provider}/v1"
        price = {"cost_input_per_mtok": 1, "cost_output_per_mtok": 5}
        llm = {
            "providers": [{"id": "p", "kind": "openai_compatible", "base_url": url}],
            "default_model": "p/m",
            "model_catalog": {"overrides": {"p/m": price, "p/held": price}},
        }
        agent = {"sandbox": {"kind": "native"}}
        # One key makes every request, as fast as it can.
        server = {"limits": {"requests_per_minute": 10_000_000}}
        config = {"llm": llm, "agent": agent, "server": server} | rules
        return self.write(f"checkrein-{free_port()}.yaml", json.dumps(config))

    def checkrein(
        self, rules: dict[str, Any] | None = None, data: str = "", program: str = CHECKREIN
    ) -> Checkrein:
        """A new server with the store's default settings, and these rules or else the five."""
        port, config = free_port(), self.config(rules or {"policies": POLICIES})
        folder = self.home / (data or f"data-{port}")
        options = ["-c", config, "--listen", port, "--data-dir", folder]
        process = self.start(program, "serve", *options, port=port)
        return Checkrein(port, Path(f"/proc/{process.pid}"), folder)

    @cached_property
    def postgres(self) -> int:
        """One with its default settings, which sync each commit. It refuses to run as root."""
        port, folder = free_port(), self.enter_context(tempfile.TemporaryDirectory())
        os.chmod(folder, 0o777)
        other = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]

        def run(*command: str) -> None:
            words = [*(other if os.geteuid() == 0 else []), *command, f"--pgdata={folder}/data"]
            subprocess.run(words, cwd=folder, env=self.env, check=True, capture_output=True)

        run("initdb", "--no-sync", "--auth=trust", "--username=bench", "--encoding=UTF8")
        run("pg_ctl", "start", "--log=log", f"--options=-h 127.0.0.1 -p {port} -k {folder}")
        self.callback(run, "pg_ctl", "stop", "--mode=immediate")
        return port

    @cached_property
    def omnigent(self) -> int:
        port, program = free_port(), Path(sys.executable).with_name("omnigent")
        agent = {"name": "bench", "prompt": "Work.", "executor": {"harness": "claude-native"}}
        options = ["-c", self.write("omnigent.yaml", json.dumps({"policies": POLICIES}))]
        options += ["--agent", self.write("bench.yaml", json.dumps(agent))]
        self.start(program, "server", "--no-open", "--port", port, *options, port=port)
        return port

    def omnigent_session(self) -> str:
        client = Connection(self.omnigent)
        agents = client.json("GET /v1/agents?limit=100")["data"]
        agent = next(agent["id"] for agent in agents if agent["name"] == "bench")
        return str(client.json("POST /v1/sessions", {"agent_id": agent})["id"])

    @cached_property
    def tensorzero(self) -> int:
        self.write(
            "tensorzero.toml",
            f"""
            gateway.disable_pseudonymous_usage_analytics = true
            gateway.observability.enabled = false
            models.m.routing = ["p"]
            [models.m.providers.p]
            type = "openai"
            model_name = "m"
            api_base = "http://127.0.0.1:{self.provider}/v1"
            api_key_location = "none"
            """,
        )
        url, process = (
            self.write("tensorzero.url", ""),
            self.start(sys.executable, "-c", TENSORZERO),
        )
        while not url.read_text() and process.poll() is None:
            time.sleep(0.1)
        return int(url.read_text().split(":")[2].split("/")[0])

    @cached_property
    def litellm(self) -> int:
        """One that takes the provider for a server with only Chat Completions."""
        port, url = free_port(), f"http://127.0.0.1:{self.provider}/v1"
        model = {"model_name": "m", "litellm_params": {"model": "hosted_vllm/m", "api_base": url}}
        config = {"model_list": [model], "general_settings": {"master_key": LITELLM_KEY}}
        options = [
            "--config",
            self.write("litellm.yaml", json.dumps(config)),
            "--host",
            "127.0.0.1",
        ]
        self.start(Path(sys.prefix, "litellm/bin/litellm"), *options, "--port", port, port=port)
        return port

    @cached_property
    def nginx(self) -> int:
        port, kinds = free_port(), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        config = f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                {"".join(f"{kind}_temp_path nginx;" for kind in kinds)}
                access_log off; keepalive_requests 1000000; client_body_buffer_size 1m;
                upstream provider {{ server 127.0.0.1:{self.provider}; keepalive 16; }}
                server {{
                    listen 127.0.0.1:{port};
                    proxy_http_version 1.1; proxy_set_header connection ""; proxy_buffering off;
                    location / {{ proxy_pass http://provider; }}
                }}
            }}"""
        path = self.write("nginx.conf", config)
        self.start("nginx", "-p", self.home, "-e", "stderr", "-c", path, port=port)
        return port
