"""A Harbor environment that stands in for Docker. It needs root.

Each trial gets a scratch folder as its root, with this machine's programs mounted
read-only, and its own mount and PID namespaces. Every command line is appended to
commands.log in the current directory.
"""

import asyncio
import shutil
import tempfile
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import override
from unittest import mock

from harbor.environments.base import BaseEnvironment, ExecResult

# The container's first process. When its input closes, every process in it ends.
# It prints one line when it is ready, and one when something writes to /time-is-up.
INIT = """
set -e
cd "$1"
chmod 755 .
for name in bin etc lib lib64 sbin usr; do
    [ -e /$name ] || continue
    mkdir $name
    mount --bind -o ro /$name $name
done
mkdir dev proc logs
mount --rbind /dev dev
mount -t proc proc proc
mkdir -m 777 app home tmp logs/agent logs/verifier logs/artifacts
mkfifo -m 666 time-is-up
(read <time-is-up; echo) &
echo
read
"""


class Namespace(BaseEnvironment):
    root: Path
    init: asyncio.subprocess.Process
    clock: asyncio.Task[None]

    @staticmethod
    @override
    def type() -> str:
        return "namespace"

    @override
    def _validate_definition(self) -> None:
        """There is no image to build."""

    @override
    async def start(self, force_build: bool) -> None:
        self.root = Path(tempfile.mkdtemp())
        command = ["unshare", "--mount", "--pid", "--fork", "bash", "-c", INIT, "init"]
        self.init = await asyncio.create_subprocess_exec(
            *command, self.root, stdin=PIPE, stdout=PIPE
        )
        assert self.init.stdout
        if not await self.init.stdout.readline():
            raise RuntimeError("The container did not start.")
        self.clock = asyncio.create_task(self._skip_an_hour(self.init.stdout))

    async def _skip_an_hour(self, signal: asyncio.StreamReader) -> None:
        """Make Harbor's own timeout fire when the task asks, however slow the machine."""
        if await signal.readline():
            loop = asyncio.get_running_loop()
            now = loop.time
            mock.patch.object(loop, "time", lambda: now() + 3600).start()

    @override
    async def stop(self, delete: bool) -> None:
        assert self.init.stdin
        self.init.stdin.close()
        await self.init.wait()
        await self.clock
        shutil.rmtree(self.root)

    def _outside(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    @override
    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        shutil.copy(source_path, self._outside(target_path))

    @override
    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        shutil.copytree(source_dir, self._outside(target_dir), dirs_exist_ok=True)

    @override
    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copy(self._outside(source_path), target_path)

    @override
    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(self._outside(source_dir), target_dir, dirs_exist_ok=True)

    @override
    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        """As with Docker, variables go on the command line, and a cancel ends nothing."""
        variables = {"PATH": "/usr/bin:/bin", "HOME": "/home"}
        variables |= self._merge_env(env) or {}
        namespaces = f"/proc/{self.init.pid}/ns"
        arguments = [
            *("nsenter", f"--mount={namespaces}/mnt"),
            f"--pid={namespaces}/pid_for_children",
            *("chroot", f"--userspec={self._resolve_user(user) or 0}", str(self.root)),
            *("env", "-i", "-C", cwd or "/app"),
            *(f"{name}={value}" for name, value in variables.items()),
            *("bash", "-c", command),
        ]
        record(arguments)
        process = await asyncio.create_subprocess_exec(
            *arguments, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT
        )
        output, _ = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=output.decode(), return_code=await process.wait())


def record(arguments: list[str]) -> None:
    with open("commands.log", "a") as log:
        print(*arguments, file=log)
