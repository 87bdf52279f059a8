"""The program that lucbench runs on luc and on Claude Code: agentsdk.py CLIENTS [EXECUTABLE].

It opens so many clients, one after the other, and has each run one turn. For each it prints
the seconds until the result, and the result. It keeps them open until its input ends.
"""

import asyncio
import contextlib
import sys
import time

import anyio.lowlevel
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage


async def main(clients: int, executable: str | None) -> None:
    # Otherwise the first client's time would hold the rest of Python's imports.
    await anyio.lowlevel.checkpoint()
    async with contextlib.AsyncExitStack() as stack:
        for _ in range(clients):
            began = time.perf_counter()
            client = await stack.enter_async_context(
                ClaudeSDKClient(ClaudeAgentOptions(cli_path=executable))
            )
            await client.query("Say that you are done.")
            async for message in client.receive_response():
                if isinstance(message, ResultMessage):
                    print(time.perf_counter() - began, message.result, flush=True)
        await asyncio.to_thread(sys.stdin.read)


asyncio.run(main(int(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None))
