"""Drives luc through the Claude Agent SDK for Python: cases.py LUC CASE.

The model is obedientModel in agentsdk_test.go. cases.mjs has the same cases.
"""

import asyncio
import json
import sys
import uuid
from pathlib import Path

import claude_agent_sdk as sdk


def options(**more):
    return sdk.ClaudeAgentOptions(cli_path=sys.argv[1], **more)


def call(tool, **arguments):
    return f"call {tool} {json.dumps(arguments)}"


async def once(prompt, **more):
    return [
        message async for message in sdk.query(prompt=prompt, options=options(**more))
    ]


async def turn(client, prompt):
    await client.query(prompt)
    return [message async for message in client.receive_response()]


def only(kind, messages):
    return [message for message in messages if isinstance(message, kind)]


def equal(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


def calculator():
    @sdk.tool("add", "Adds two numbers.", {"a": int, "b": int})
    async def add(arguments):
        return {
            "content": [{"type": "text", "text": str(arguments["a"] + arguments["b"])}]
        }

    @sdk.tool("fail", "Always fails.", {})
    async def fail(_arguments):
        return {"content": [{"type": "text", "text": "out of order"}], "is_error": True}

    return {"calc": sdk.create_sdk_mcp_server("calc", tools=[add, fail])}


async def turns():
    async with sdk.ClaudeSDKClient(options(include_partial_messages=True)) as client:
        first = await turn(client, "say one two three")
        equal(first[0].subtype, "init")
        deltas = [
            m.event["delta"]
            for m in only(sdk.StreamEvent, first)
            if m.event["type"] == "content_block_delta"
        ]
        equal("".join(delta.get("text", "") for delta in deltas), "one two three")
        thinking, text = only(sdk.AssistantMessage, first)[0].content
        equal(
            (thinking.thinking, bool(thinking.signature), text.text),
            ("Hm.", True, "one two three"),
        )
        equal(first[-1].stop_reason, "end_turn")

        await client.query("hang")
        async for message in client.receive_response():
            if (
                isinstance(message, sdk.StreamEvent)
                and message.event["type"] == "content_block_delta"
            ):
                await client.interrupt()
        equal(message.subtype, "error_during_execution")

        last = (await turn(client, "history"))[-1]
        equal(last.session_id, first[-1].session_id)
        assert "say one two three" in last.result, last
        assert (
            sum(usage["outputTokens"] for usage in last.model_usage.values()) >= 40
        ), last
        assert (await client.get_context_usage())["totalTokens"] > 0


async def tools():
    seen = []

    async def before(data, call_id, _context):
        seen.append((data["tool_name"], bool(call_id)))
        if data["tool_input"].get("a") != 13:
            return {}
        denial = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": "unlucky",
        }
        return {"hookSpecificOutput": denial}

    hooks = {
        "PreToolUse": [
            sdk.HookMatcher(
                matcher="mcp__calc__add", hooks=[before], on_failure="block"
            )
        ]
    }
    allowed = ["mcp__calc__add", "mcp__calc__fail"]
    async with sdk.ClaudeSDKClient(
        options(mcp_servers=calculator(), allowed_tools=allowed, hooks=hooks)
    ) as client:
        equal(
            (await turn(client, call("mcp__calc__add", a=2, b=3)))[-1].result, "ok: 5"
        )
        blocked = (await turn(client, call("mcp__calc__add", a=13, b=3)))[-1].result
        assert blocked.startswith("error:") and "unlucky" in blocked, blocked
        equal(
            (await turn(client, call("mcp__calc__fail")))[-1].result,
            "error: out of order",
        )
        equal(seen, [("mcp__calc__add", True)] * 2)
        equal(
            [
                (s["name"], s["status"])
                for s in (await client.get_mcp_status())["mcpServers"]
            ],
            [("calc", "connected")],
        )


async def permissions():
    async def decide(_tool, arguments, _context):
        if arguments["file_path"] == "refused.txt":
            return sdk.PermissionResultDeny(message="not that one")
        return sdk.PermissionResultAllow(
            updated_input={**arguments, "file_path": "changed.txt"}
        )

    more = {
        "can_use_tool": decide,
        "permission_mode": "auto",
        "extra_args": {"replay-user-messages": None},
    }
    async with sdk.ClaudeSDKClient(options(**more)) as client:
        messages = await turn(
            client, call("Write", file_path="asked.txt", content="hello")
        )
        equal(
            (Path("asked.txt").exists(), Path("changed.txt").read_text()),
            (False, "hello"),
        )
        refused = (
            await turn(client, call("Write", file_path="refused.txt", content="hello"))
        )[-1]
        assert "not that one" in refused.result, refused
        equal(len(refused.permission_denials), 1)

        await client.set_permission_mode("acceptEdits")
        await turn(client, call("Write", file_path="refused.txt", content="hello"))
        assert Path("refused.txt").exists()
        await client.rewind_files(only(sdk.UserMessage, messages)[0].uuid)
        equal(list(Path().glob("*.txt")), [])


async def sessions():
    chosen = str(uuid.uuid4())
    first = await once("say one", session_id=chosen)
    equal(first[-1].session_id, chosen)
    equal((await once("say two", resume=chosen))[-1].session_id, chosen)
    reply = only(sdk.AssistantMessage, first)[0].uuid
    fork = (
        await once("history", resume=chosen, fork_session=True, resume_session_at=reply)
    )[-1]
    assert fork.session_id != chosen
    equal(fork.result, "say one|history")
    equal((await once("history", resume=chosen))[-1].result, "say one|say two|history")

    schema = {
        "type": "object",
        "properties": {"n": {"type": "integer"}},
        "required": ["n"],
    }
    shaped = await once(
        'say {"n": 7}', output_format={"type": "json_schema", "schema": schema}
    )
    equal(shaped[-1].structured_output, {"n": 7})


async def subagents():
    agents = {
        "adder": sdk.AgentDefinition(description="Adds.", prompt="You are the adder.")
    }
    more = {
        "agents": agents,
        "mcp_servers": calculator(),
        "allowed_tools": ["mcp__calc__add"],
    }
    task = {
        "subagent_type": "adder",
        "description": "Add",
        "prompt": call("mcp__calc__add", a=20, b=22),
    }
    messages = await once(call("Agent", **task), **more)
    parent_call = only(sdk.AssistantMessage, messages)[0].content[0].id
    below = [
        m.content[0]
        for m in messages
        if getattr(m, "parent_tool_use_id", None) == parent_call
    ]
    equal((below[0].name, below[1].content), ("mcp__calc__add", "42"))
    assert "ok: 42" in messages[-1].result, messages[-1]

    background = await once(call("Agent", **task, run_in_background=True), **more)
    equal(
        [m.status for m in only(sdk.TaskNotificationMessage, background)], ["completed"]
    )
    assert "ok: 42" in background[-1].result, background[-1]


async def crash():
    guarded = []

    async def before(data, _call_id, _context):
        guarded.append(data["tool_name"])
        return {}

    hooks = {"PreToolUse": [sdk.HookMatcher(hooks=[before])]}
    prompt = "stall " + call("mcp__calc__add", a=1, b=2)
    messages = await once(
        prompt, mcp_servers=calculator(), allowed_tools=["mcp__calc__add"], hooks=hooks
    )
    equal([m.result for m in only(sdk.ResultMessage, messages)], ["ok: 3"])
    equal(guarded, ["mcp__calc__add"])


asyncio.run(globals()[sys.argv[2]]())
