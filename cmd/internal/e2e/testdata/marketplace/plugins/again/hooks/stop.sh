#!/usr/bin/env bash
set -euo pipefail
state=.claude/again.local.md
[ -f "$state" ] || exit 0
{ read -r task; read -r word; } <"$state"
transcript=$(jq -r .transcript_path)
reply=$(grep '"role":"assistant"' "$transcript" | tail -n 1 | jq -r '[.message.content[] | select(.type == "text").text] | join("\n")')
if [[ $reply == *"$word"* ]]; then
  rm "$state"
else
  jq -n --arg task "$task" '{decision: "block", reason: $task}'
fi
