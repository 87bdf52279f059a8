"""The words to watch for, one to a line in the project's own file."""

from pathlib import Path


def tripped(text: str) -> list[str]:
    words = Path(".claude/tripwire.local.md").read_text().split()
    return [word for word in words if word in text]
