#!/usr/bin/env bash
set -euo pipefail
mkdir -p .claude
printf '%s\n' "$1" "$2" >.claude/again.local.md
echo "task <$1> until <$2>"
