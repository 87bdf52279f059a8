package chaos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/rig"
)

const (
	// effectsFile gets a line KIND:CAUSE from everything with a side effect.
	effectsFile = "effects"
	// The limits are low, so that turns reach them between crashes.
	verifyAttempts = 2
	stopBlocks     = 2
	// blockedMark in a reply makes the Stop hook block, with blockReason as its reason.
	blockedMark = "stubborn"
	blockReason = "keep-going"
)

// effectScript writes its line to effectsFile and then sleeps, so that a crash can cut it off.
// Its output is the proof that an embedded command's result was kept.
const effectScript = `exec 9<>../repo/` + probeFile + `
echo "$1:$2" >>` + effectsFile + `
sleep 0.01
echo "output-of-$1:$2"
`

// hookScript finds its cause in the field $2 of its input. If the daemon dies
// before it has written that, there is no cause to record.
const hookScript = `input=$(cat)
cause=$(printf '%s\n' "$input" | sed -n 's/.*"'"$2"'":"\([^"]*\)".*/\1/p' | tr ' ' _)
[ -n "$cause" ] || exit 0
sh effect.sh "$1" "$cause" >/dev/null
case $1:$cause in stop:*` + blockedMark + `*) echo ` + blockReason + ` >&2; exit 2; esac
`

// mixedDir is the workspace of the mixed sessions. It has a hook at each point, and a command and a
// skill that embed two commands each.
type mixedDir string

func newMixedDir(ctx context.Context, w *rig.World, client *sdk.Client) (mixedDir, error) {
	dir := filepath.Join(w.Dir, "mixed")
	var hooks []string
	for _, hook := range []struct{ point, kind, field string }{
		{"UserPromptSubmit", "prompt", "prompt"},
		{"PreToolUse", "before", "tool_use_id"},
		{"PostToolUse", "after", "tool_use_id"},
		{"Stop", "stop", "last_assistant_message"},
		{"SubagentStop", "stop", "last_assistant_message"},
	} {
		hooks = append(hooks, fmt.Sprintf(`%q:[{"hooks":[{"type":"command","command":"sh hook.sh %s %s"}]}]`,
			hook.point, hook.kind, hook.field))
	}
	const embedding = "---\ndescription: Two steps\nallowed-tools: Bash(sh effect.sh:*)\n---\n" +
		"Expanded $ARGUMENTS with !`sh effect.sh first $ARGUMENTS` and !`sh effect.sh second $ARGUMENTS`\n"
	config := fmt.Sprintf("max_verify_attempts: %d\nextensions:\n  max_stop_blocks: %d\n", verifyAttempts, stopBlocks)
	for path, text := range map[string]string{
		filepath.Join(dir, "effect.sh"):                         effectScript,
		filepath.Join(dir, "hook.sh"):                           hookScript,
		filepath.Join(dir, ".claude/settings.json"):             `{"hooks":{` + strings.Join(hooks, ",") + `}}`,
		filepath.Join(dir, ".claude/commands/two-commands.md"):  embedding,
		filepath.Join(dir, ".claude/skills/two-steps/SKILL.md"): embedding,
		filepath.Join(w.Home, "config.yaml"):                    config,
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	shown, err := sdk.Call(ctx, client, api.WorkspaceTrust, api.TrustParams{Cwd: dir})
	if err != nil {
		return "", err
	}
	_, err = sdk.Call(ctx, client, api.WorkspaceTrust, api.TrustParams{Cwd: dir, Accept: shown.Version})
	return mixedDir(dir), err
}

// effectsSize returns the size of effectsFile, which grows with each side effect.
func (d mixedDir) effectsSize() int64 {
	info, err := os.Stat(filepath.Join(string(d), effectsFile))
	if err != nil {
		return 0
	}
	return info.Size()
}

// takeEffects counts how often each line of effectsFile occurs, and starts the file afresh.
func (d mixedDir) takeEffects() (map[string]int, error) {
	path := filepath.Join(string(d), effectsFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for line := range strings.FieldsSeq(string(text)) {
		counts[line]++
	}
	return counts, os.Remove(path)
}
