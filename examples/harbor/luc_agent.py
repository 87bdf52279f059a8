"""luc as an agent for Harbor. docs/benchmarks.md says how to run it."""

import asyncio
import json
import shlex
import tempfile
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, Self, override

import luc_binary
from harbor.agents.agent_auth_resolution import (
    ModelConnectionSpec,
    ProviderAccess,
    ResolvedModelConnection,
    require_model_api_key,
)
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from luc_trajectory import Export, Json, convert
from pydantic import Field, FilePath, PositiveFloat, PositiveInt, model_validator

# Places in the container. luc's home is not among the logs, which get published.
BINARY = "/installed-agent/luc"
HOME = "/installed-agent/luc-home"
LUC = f"env LUC_HOME={HOME} {BINARY}"

# The providers that luc reaches with ID_API_KEY and ID_BASE_URL alone.
PROVIDERS = (
    "anthropic",
    "cerebras",
    "deepseek",
    "gemini",
    "groq",
    "kimi",
    "minimax",
    "mistral",
    "moonshot",
    "openai",
    "openrouter",
    "xai",
    "zai",
)

WEB_TOOLS = "WebFetch,WebSearch,Browser*"

# The longest that stopping or exporting a session may take.
CLEANUP_SECONDS = 120


class LucOptions(InstalledAgentOptions):
    binary: FilePath | None = Field(
        default=None,
        description="A luc for the container. Without it, luc is built from this checkout.",
    )
    reasoning_effort: Literal["low", "medium", "high", "xhigh", "max"] | None = Field(
        default=None, description="How hard the model thinks."
    )
    max_turns: PositiveInt | None = Field(
        default=None, description="The most model requests for a task."
    )
    max_budget_usd: PositiveFloat | None = Field(
        default=None, description="No request is made once a task has cost this much."
    )
    append_system_prompt: str | None = Field(
        default=None, description="Text to add to the system prompt."
    )

    @model_validator(mode="after")
    def refuse_unsupported(self) -> Self:
        if self.version is not None or self.skip_install:
            raise ValueError(
                "version and skip_install are not supported. Choose a luc with binary=PATH."
            )
        return self

    def flags(self) -> list[str]:
        """Return the flags of `luc -p` for these options."""
        values = {
            "effort": self.reasoning_effort,
            "max-turns": self.max_turns,
            "max-cost": self.max_budget_usd,
            "append-system-prompt": self.append_system_prompt,
            "disallowed-tools": WEB_TOOLS if self.disable_web_search else None,
        }
        return [f"--{flag}={value}" for flag, value in values.items() if value]


class Luc(BaseInstalledAgent):
    """Runs `luc -p` in the task's container, on a daemon that outlives the turn."""

    capabilities = AgentCapabilities(
        atif=True,
        base_url=True,
        mcp_http_headers=True,
        mcp_servers=True,
        native_config=True,
        native_web_tools=True,
        reasoning_effort=True,
        skills=True,
    )
    MODEL_CONNECTION = ModelConnectionSpec()
    options_model = LucOptions
    options: LucOptions

    @staticmethod
    @override
    def name() -> str:
        return "luc"

    @staticmethod
    @override
    def _parse_model_name_for_connection(
        model_name: str, *, skip_model_parsing: bool = False
    ) -> tuple[str, str]:
        """Split the name as luc does, so that Harbor picks the same provider's key."""
        provider, _, model = model_name.partition("/")
        if skip_model_parsing or provider not in PROVIDERS or not model:
            raise ValueError(
                f"luc takes --model PROVIDER/MODEL, not {model_name!r}. "
                f"The providers are {', '.join(PROVIDERS)}."
            )
        return provider, model

    @classmethod
    @override
    def resolve_model_connection_config(
        cls,
        model_name: str | None,
        resolve_env: Callable[..., tuple[str, str] | None],
        **options: Any,
    ) -> ResolvedModelConnection:
        """Tell Harbor of luc's ID_BASE_URL, which it knows for only some providers."""
        provider = (model_name or "").partition("/")[0]
        access = ProviderAccess(
            base_url_candidate_names=[f"{provider.upper()}_BASE_URL"]
        )
        options["spec"] = ModelConnectionSpec(agent_provider_access=access)
        return super().resolve_model_connection_config(
            model_name, resolve_env, **options
        )

    @classmethod
    @override
    def check_model_credentials(
        cls,
        connection: ResolvedModelConnection,
        *,
        kwargs: dict[str, Any],
        env: Mapping[str, str],
        explicit_env: Mapping[str, str] | None = None,
    ) -> None:
        if connection.provider is None:
            raise ValueError("luc needs --model PROVIDER/MODEL.")
        # A server of your own may need no key.
        if not connection.user_supplied_base_url:
            require_model_api_key(connection, cls.name())

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        packages = ["bash", "git"]
        certificates = await environment.exec(
            "test -s /etc/ssl/certs/ca-certificates.crt -o -s /etc/pki/tls/certs/ca-bundle.crt"
        )
        if certificates.return_code != 0:
            packages.append("ca_certificates")
        await self.ensure_system_dependencies(environment, tuple(packages))

        machine = await self._output(environment, "uname -m")
        binary = self.options.binary
        if binary is None:
            binary = await asyncio.to_thread(luc_binary.build, machine)
        await environment.upload_file(binary, BINARY)
        await self.exec_as_root(environment, f"chmod 755 {BINARY}")
        result = await environment.exec(f"{BINARY} --version")
        if result.return_code != 0:
            raise RuntimeError(
                f"{binary} does not run in the container. "
                f"It must be built for Linux on {machine}, with CGO_ENABLED=0."
            )
        self._version = (result.stdout or "").split()[-1]

    @override
    async def configure(self, environment: BaseEnvironment) -> None:
        user = await self._output(environment, "id -u")
        await self.exec_as_root(
            environment, f"mkdir -p -m 700 {HOME} && chown {int(user)} {HOME}"
        )
        config = self.config_source
        if isinstance(config, Path):
            await self._put(environment, "config.yaml", config.read_bytes())
        elif config is not None:
            await self._put(environment, "config.yaml", json.dumps(config).encode())
        if self.mcp_servers:
            servers = json.dumps({"mcpServers": self._mcp_entries()})
            await self._put(environment, "mcp.json", servers.encode())
        if self.skills_dir:
            skills = shlex.quote(self.skills_dir)
            await self.exec_as_agent(environment, f"ln -sfn {skills} {HOME}/skills")

    @override
    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        prompt = self.render_instruction(instruction)
        await self._put(environment, "prompt", prompt.encode())
        # Harbor would put the variables of a command on Docker's command line.
        await self._put(environment, "secrets", self._secrets_script().encode())
        session = f"harbor-{uuid.uuid4().hex}"
        try:
            await self.exec_as_agent(environment, self._turn_script(session))
        finally:
            await self._finish(environment, session)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        # An error here would keep Harbor from running the verifier.
        try:
            export = Export.read(self.logs_dir / "session.jsonl")
            totals = export.totals()
            context.n_input_tokens = totals.total_prompt_tokens
            context.n_cache_tokens = totals.total_cached_tokens
            context.n_output_tokens = totals.total_completion_tokens
            context.cost_usd = totals.total_cost_usd
            for ended in export.data("turn.ended")[-1:]:
                context.metadata = {
                    "status": ended["status"],
                    "reason": ended.get("reason"),
                    "denied_calls": len(ended.get("denials", [])),
                }
            self._write_trajectory(export)
        except (OSError, ValueError, KeyError) as error:
            self.logger.warning("Could not read luc's session: %r", error)

    def _write_trajectory(self, export: Export) -> None:
        paths = sorted(self.logs_dir.glob("subagent-*.jsonl"))
        subagents = [Export.read(path) for path in paths]
        version = self.version() or "unknown"
        trajectory = convert(export, subagents, version, self.logs_dir)
        text = json.dumps(trajectory.to_json_dict(), indent=2)
        (self.logs_dir / "trajectory.json").write_text(text)

    def _mcp_entries(self) -> Json:
        """Return the servers as luc's mcp.json has them. Headers only name variables."""
        entries: Json = {}
        for server in self.mcp_servers:
            if server.transport == "stdio":
                entries[server.name] = {"command": server.command, "args": server.args}
                continue
            variables = self.mcp_header_env.refs.get(server.name, {})
            entries[server.name] = {
                "type": "sse" if server.transport == "sse" else "http",
                "url": server.url,
                "headers": {h: f"${{{name}}}" for h, name in variables.items()},
            }
        return entries

    def _secrets_script(self) -> str:
        connection = self.model_connection
        prefix = (connection.provider or "").upper()
        variables = {
            f"{prefix}_API_KEY": connection.api_key,
            f"{prefix}_BASE_URL": connection.user_supplied_base_url,
            **self.mcp_header_env.env,
        }
        return "".join(
            f"export {name}={shlex.quote(value)}\n"
            for name, value in variables.items()
            if value
        )

    def _turn_script(self, session: str) -> str:
        """Return the script that runs the turn.

        The prompt is luc's input, so neither the shell nor luc takes it for a command.
        Exit codes 3 and 4, a limit and a refused call, are results and not errors.
        Harbor tells errors apart by their text, so it gets only the final error.
        """
        flags = [
            f"--name={session}",
            f"--model={self.model_name}",
            "--permission-mode=auto",
            "--output-format=json",
            *self.options.flags(),
        ]
        result = self._log("result.json")
        stderr = self._log("stderr.txt")
        return f"""
            . {HOME}/secrets && rm {HOME}/secrets || exit
            {LUC} -p - {shlex.join(flags)} <{HOME}/prompt >{result} 2>{stderr}
            code=$?
            case $code in 0|3|4) exit 0; esac
            grep -o '"errors":[^]]*' {result} || tail {stderr}
            exit $code
        """

    async def _finish(self, environment: BaseEnvironment, session: str) -> None:
        """End the turn if it still runs, and export it. The daemon and its jobs stay."""
        try:
            async with asyncio.timeout(CLEANUP_SECONDS):
                # On a timeout Harbor stops waiting, but ends nothing in the container.
                # Both commands fail if there is no turn to cancel, or none that completed.
                await environment.exec(f"{LUC} cancel {session}; {LUC} wait {session}")
                await self._export(environment, session)
        except (RuntimeError, TimeoutError, ValueError) as error:
            # This must not hide how the turn itself ended.
            self.logger.warning("Could not export luc's session: %r", error)

    async def _export(self, environment: BaseEnvironment, session: str) -> None:
        await self.exec_as_agent(
            environment,
            f"{LUC} sessions export {session} >{self._log('session.jsonl')}",
        )
        listing = await self._output(environment, f"{LUC} sessions list --all --json")
        sessions = json.loads(listing)
        ours = {s["id"] for s in sessions if s["name"] == session}
        for other in sessions:
            if "subagent" in other and other["subagent"]["above"][0] in ours:
                file = self._log(f"subagent-{other['id']}.jsonl")
                await self.exec_as_agent(
                    environment,
                    f"{LUC} sessions export {shlex.quote(other['id'])} >{file}",
                )

    def _log(self, name: str) -> str:
        """Return the path of a log in the container, quoted for the shell."""
        return shlex.quote(str(self.environment_logs_dir / name))

    async def _output(self, environment: BaseEnvironment, command: str) -> str:
        """Return a command's last line. Docker's own warnings may come before it."""
        result = await self.exec_as_agent(environment, command)
        return str(result.stdout).strip().rpartition("\n")[2]

    async def _put(
        self, environment: BaseEnvironment, name: str, content: bytes
    ) -> None:
        """Write a file into luc's home, which only the agent's user can enter."""
        with tempfile.TemporaryDirectory() as folder:
            local = Path(folder, name)
            local.write_bytes(content)
            await environment.upload_file(local, f"{HOME}/{name}")
        await self.exec_as_root(environment, f"chmod 644 {HOME}/{name}")
