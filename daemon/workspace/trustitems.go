package workspace

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// textOnlyItem stands for all that only holds text, so that writing more of it asks nothing.
const textOnlyItem = "the project's commands, agents, views and system prompt, as far as they run and grant nothing"

// trustItems describes what the project's assets would make active. An item
// changes with its file, and with any script that it names.
func trustItems(files asset.Files, root string, assets []asset.Asset) (items []string) {
	for _, a := range assets {
		item := textOnlyItem
		if a.Runs != "" && asset.NeedsTrust(a) {
			sum := sha256.Sum256(fmt.Appendf(nil, "%s %q", a.Digest, scriptDigests(files, root, a)))
			// Without the workspace's own path, so that its worktrees share the item.
			item = strings.ReplaceAll(fmt.Sprintf("%s: %s %s: %s (%.4x)", a.Source, a.Kind, a.Name, a.Runs, sum), root+"/", "")
		}
		if asset.NeedsTrust(a) && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// scriptDigests returns the digests of the programs in the repository that an asset's
// command names. What those go on to load is beyond it.
func scriptDigests(files asset.Files, root string, a asset.Asset) (digests []string) {
	const maxWords = 200
	dir := filepath.Dir(a.Source)
	text := strings.NewReplacer(`"`, "", "'", "", "${CLAUDE_PROJECT_DIR}", ".", "$CLAUDE_PROJECT_DIR", ".", "${CLAUDE_PLUGIN_ROOT}", ".",
		"${CLAUDE_SKILL_DIR}", ".", "{{ .tool_dir }}", ".", "{{.tool_dir}}", ".", root+"/", "").Replace(a.Runs)
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|()<>`,:", r) })
	for _, word := range words[:min(len(words), maxWords)] {
		paths := []string{filepath.Join(dir, word), filepath.Join(root, word)}
		if parent := filepath.Dir(dir); filepath.Base(dir) == ".claude" && parent != root {
			paths = append(paths, filepath.Join(parent, word))
		}
		for _, path := range paths {
			if !strings.ContainsAny(word, "./") || !tool.Within(path, root) {
				continue
			}
			info, err := os.Stat(path) // not through files: a log that a hook writes must not count as a change
			hasScriptEnding := slices.Contains(strings.Fields(".sh .bash .py .js .mjs .cjs .ts .rb .pl .lua"), filepath.Ext(path))
			if err == nil && info.Mode().IsRegular() && (info.Mode()&0o100 != 0 || hasScriptEnding) {
				content, _ := files.ReadFile(path) // a script that is too large counts by its name
				digests = append(digests, tool.Digest(content))
			}
		}
	}
	return digests
}
