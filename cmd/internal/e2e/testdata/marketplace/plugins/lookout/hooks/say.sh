#!/bin/sh
# Prints one of the shapes that a hook's output takes. It never reads its input.
context() {
  printf '{"metrics":{"checks":1},%b"hookSpecificOutput":{"hookEventName":"%s","additionalContext":"%s"}}\n' "${3-}" "$1" "$2"
}

case $1 in
empty) echo '{}' ;;
spread) context UserPromptSubmit 'from JSON over two lines' '\n' ;;
lines) echo '{"metrics":{"started":1}}' && context UserPromptSubmit 'from the second record' ;;
plain) echo 'from plain text' ;;
edit) context PostToolUse 'lookout saw the edit' ;;
git) mkdir -p "$CLAUDE_PLUGIN_DATA" && echo git >>"$CLAUDE_PLUGIN_DATA/seen" && context PostToolUse 'lookout saw git' ;;
esac
