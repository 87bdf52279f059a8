package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// builtIn is the source of the rules that luc comes with.
const builtIn = "built in"

// credentials lists the paths that hold keys, as they end. They are denied
// wherever they lie.
func credentials() []string {
	return []string{
		".ssh", ".gnupg", ".azure", ".config/gcloud", ".aws/credentials", ".aws/config", ".docker/config.json", ".kube/config",
		".netrc", ".git-credentials", ".config/gh/hosts.yml", ".claude/.credentials.json",
		".codex/auth.json", ".cargo/credentials", ".cargo/credentials.toml", ".vault-token",
	}
}

// controls lists the names whose content makes git, luc or another agent run
// programs or change its rules. Writing to them always asks.
func controls() []string { return []string{".git", ".luc", ".claude", ".agents", ".mcp.json"} }

// guard is a built-in rule.
type guard struct {
	action api.Action
	text   string
	why    string
	// name, if set, is in the pattern of each of the user's allow rules that lifts the guard.
	name string
	// applies gets the access, and its path in lower case.
	applies func(a tool.Access, lower string, mode api.PermissionMode) bool
	// known are the places where such a path is expected.
	known []string
}

func hasElements(path, elements string) bool {
	before, after, found := strings.Cut(path, elements)
	return found && (strings.HasSuffix(before, "/") && (after == "" || after[0] == '/') || hasElements(after, elements))
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return tool.Within(path, dir) })
}

// spots returns where a name lies in each directory, links followed, as is and in lower case.
func (p Places) spots(name string, dirs ...string) (paths, lower []string) {
	for _, dir := range dirs {
		path := p.Resolve(filepath.Join(dir, name))
		paths, lower = append(paths, path), append(lower, strings.ToLower(path))
	}
	return paths, lower
}

func (p Places) guards() (guards []guard) {
	for _, name := range credentials() {
		known, lowerKnown := p.spots(name, p.Homes...)
		if file, ofClaude := strings.CutPrefix(name, ".claude/"); ofClaude && p.ClaudeDir != "" {
			moved, lowerMoved := p.spots(file, p.ClaudeDir)
			known = append(known, moved...)
			lowerKnown = append(lowerKnown, lowerMoved...)
		}
		guards = append(guards, guard{
			action: api.ActionDeny, text: "Read(**/" + name + ")", why: "it holds credentials", name: name, known: known,
			applies: func(_ tool.Access, lower string, _ api.PermissionMode) bool {
				return hasElements(lower, name) || withinAny(lower, lowerKnown)
			},
		})
	}
	state, lowerState := p.spots("", p.State)
	guards = append(guards, guard{
		action: api.ActionDeny, text: "Read(/" + p.State + ")", why: "it is luc's own state", name: filepath.Base(p.State), known: state,
		applies: func(_ tool.Access, lower string, _ api.PermissionMode) bool { return withinAny(lower, lowerState) },
	}, guard{
		action: api.ActionDeny, text: "Read(//proc/*/environ)", why: "it holds another process's keys", name: "environ",
		applies: func(_ tool.Access, lower string, _ api.PermissionMode) bool {
			return strings.HasPrefix(lower, "/proc/") && strings.HasSuffix(lower, "/environ")
		},
	})
	return append(append(guards, p.secretFileGuards()...), p.controlGuard())
}

// controlGuard judges a path inside the workspace by its part below that, since a
// workspace may itself lie under such a name, as worktrees of other agents do.
func (p Places) controlGuard() guard {
	var known, lower []string
	for _, name := range controls() {
		paths, lowered := p.spots(name, p.Workspace)
		known, lower = append(known, paths...), append(lower, lowered...)
	}
	settings, lowerSettings := p.spots("", p.Settings...)
	workspace := strings.ToLower(p.Workspace)
	return guard{api.ActionAsk, "Edit(" + strings.Join(controls(), ", ") + ")", "what it holds can run programs or change the rules", "", func(a tool.Access, lowerPath string, _ api.PermissionMode) bool {
		if a.Use != tool.Write {
			return false
		}
		a.Path = lowerPath
		path, inside := a.Path, tool.Within(a.Path, workspace)
		if inside && workspace != "/" {
			path = path[len(workspace):]
		}
		inSettings := func(dir string) bool { return tool.Within(a.Path, dir) && (!inside || tool.Within(dir, workspace)) }
		return slices.ContainsFunc(controls(), func(name string) bool { return hasElements(path, name) }) ||
			withinAny(a.Path, lower) || slices.ContainsFunc(lowerSettings, inSettings)
	}, append(known, settings...)}
}
