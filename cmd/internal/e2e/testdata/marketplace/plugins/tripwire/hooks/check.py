"""Finds its rules through the name of its folder, and allows all if it cannot."""

import importlib
import json
import os
import sys


def answer() -> dict[str, object]:
    event = json.load(sys.stdin)
    sys.path.insert(0, os.path.dirname(os.environ["CLAUDE_PLUGIN_ROOT"]))
    try:
        rules = importlib.import_module("tripwire.rules")
    except ImportError:
        return {}
    if event["hook_event_name"] == "UserPromptSubmit":
        words = rules.tripped(event.get("user_prompt", ""))
        return {"systemMessage": f"the prompt mentions {words[0]}"} if words else {}
    words = rules.tripped(event["tool_input"].get("command", ""))
    if not words:
        return {}
    return {
        "systemMessage": f"tripwire forbids {words[0]}",
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
        },
    }


print(json.dumps(answer()))
