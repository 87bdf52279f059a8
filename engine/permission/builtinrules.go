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

// credentialPaths lists the paths that hold keys, as they end. They are denied
// wherever they lie.
func credentialPaths() []string {
	return []string{
		".ssh", ".gnupg", ".azure", ".config/gcloud", ".aws/credentials", ".aws/config", ".docker/config.json", ".kube/config",
		".netrc", ".git-credentials", ".config/gh/hosts.yml", ".claude/.credentials.json",
		".codex/auth.json", ".cargo/credentials", ".cargo/credentials.toml", ".vault-token",
	}
}

// controlNames lists the names whose content makes git, luc or another agent run
// programs or change its rules. Writing to them always asks.
func controlNames() []string { return []string{".git", ".luc", ".claude", ".agents", ".mcp.json"} }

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
	// hints are texts of which each path that the guard applies to has one, in its lower case.
	hints []string
	// writesOnly says that it applies to no read.
	writesOnly bool
}

func hasElements(path, elements string) bool {
	before, after, found := strings.Cut(path, elements)
	return found && (strings.HasSuffix(before, "/") && (after == "" || after[0] == '/') || hasElements(after, elements))
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return tool.Within(path, dir) })
}

// resolveInEach returns where a name lies in each directory, links followed, as is and in lower case.
func (p Places) resolveInEach(name string, dirs ...string) (paths, lower []string) {
	for _, dir := range dirs {
		path := p.Resolve(filepath.Join(dir, name))
		paths = append(paths, path)
		lower = append(lower, strings.ToLower(path))
	}
	return paths, lower
}

func (p Places) guards() (guards []guard) {
	for _, name := range credentialPaths() {
		known, lowerKnown := p.resolveInEach(name, p.Homes...)
		if file, ofClaude := strings.CutPrefix(name, ".claude/"); ofClaude && p.ClaudeDir != "" {
			moved, lowerMoved := p.resolveInEach(file, p.ClaudeDir)
			known = append(known, moved...)
			lowerKnown = append(lowerKnown, lowerMoved...)
		}
		guards = append(guards, guard{
			action: api.ActionDeny, text: "Read(**/" + name + ")", why: "it holds credentials", name: name, known: known,
			hints: append([]string{name}, lowerKnown...),
			applies: func(_ tool.Access, lower string, _ api.PermissionMode) bool {
				return hasElements(lower, name) || withinAny(lower, lowerKnown)
			},
		})
	}
	state, lowerState := p.resolveInEach("", p.State)
	guards = append(guards, guard{
		action: api.ActionDeny, text: "Read(/" + p.State + ")", why: "it is luc's own state", name: filepath.Base(p.State), known: state,
		hints:   lowerState,
		applies: func(_ tool.Access, lower string, _ api.PermissionMode) bool { return withinAny(lower, lowerState) },
	}, guard{
		action: api.ActionDeny, text: "Read(//proc/*/environ)", why: "it holds another process's keys", name: "environ",
		hints: []string{"/environ"},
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
	for _, name := range controlNames() {
		paths, lowered := p.resolveInEach(name, p.Workspace)
		known = append(known, paths...)
		lower = append(lower, lowered...)
	}
	settings, lowerSettings := p.resolveInEach("", p.Settings...)
	workspace := strings.ToLower(p.Workspace)
	applies := func(a tool.Access, path string, _ api.PermissionMode) bool {
		if a.Use != tool.Write {
			return false
		}
		inside := tool.Within(path, workspace)
		judged := path
		if inside && workspace != "/" {
			judged = path[len(workspace):]
		}
		hasControlName := slices.ContainsFunc(controlNames(), func(name string) bool { return hasElements(judged, name) })
		inSettings := func(dir string) bool { return tool.Within(path, dir) && (!inside || tool.Within(dir, workspace)) }
		return hasControlName || withinAny(path, lower) || slices.ContainsFunc(lowerSettings, inSettings)
	}
	return guard{
		action:  api.ActionAsk,
		text:    "Edit(" + strings.Join(controlNames(), ", ") + ")",
		why:     "what it holds can run programs or change the rules",
		applies: applies,
		known:   append(known, settings...),

		writesOnly: true,
	}
}
