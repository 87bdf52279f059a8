package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const projectVariable = "CLAUDE_PROJECT_DIR"

// setting is the part of a session that decides which servers it can share.
type setting struct {
	workspace string
	facts     hook.Facts
	// digest covers the workspace, the umask and the variables that matter.
	digest string
	// consulted holds the variables that definitions have asked for.
	consulted map[string]string
}

func newSetting(workspace string, facts hook.Facts) *setting {
	environ := slices.DeleteFunc(slices.Clone(facts.Environ), describesTerminal)
	slices.Sort(environ)
	digest := tool.Digest(fmt.Appendf(nil, "%s\x00%o\x00%s", workspace, facts.Umask, strings.Join(environ, "\x00")))
	return &setting{workspace, facts, digest, map[string]string{}}
}

// holds is a quick test of whether nothing has changed.
func (s *setting) holds(now hook.Facts) bool {
	for name, value := range s.consulted {
		if now.Getenv(name) != value {
			return false
		}
	}
	return now.Umask == s.facts.Umask && slices.Equal(now.Environ, s.facts.Environ)
}

func (s *setting) getenv(name string) string {
	if name == projectVariable {
		return s.workspace
	}
	s.consulted[name] = s.facts.Getenv(name)
	return s.consulted[name]
}

// describesTerminal reports whether a variable differs between two windows of
// one user without mattering to a server.
func describesTerminal(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	switch name {
	case "PWD", "OLDPWD", "SHLVL", "_", "WINDOWID", "WINDOW", "STY", "SSH_TTY", "SSH_CLIENT", "SSH_CONNECTION", "GPG_TTY",
		"COLUMNS", "LINES", "COLORTERM", "COLORFGBG", "PS1", "XDG_SESSION_ID", "SECURITYSESSIONID", "WT_SESSION":
		return true
	}
	return slices.ContainsFunc([]string{"TERM", "TMUX", "LUC_", "ITERM_", "KITTY_", "WEZTERM_", "ALACRITTY_", "KONSOLE_", "GNOME_TERMINAL_", "ZELLIJ", "STARSHIP_", "ATUIN_", "VSCODE_"},
		func(start string) bool { return strings.HasPrefix(name, start) })
}

// launch is all that a server is started from. Its definition is expanded.
type launch struct {
	Definition
	// unset says which variables it lacks, if any.
	unset     error
	key       string
	target    string
	secrets   tool.Secrets
	workspace string
	facts     hook.Facts
}

func (s *setting) launch(d Definition) launch {
	l := launch{target: d.Target(), secrets: tool.NewSecrets(d.Secrets(s.getenv)...), workspace: s.workspace, facts: s.facts}
	l.Definition, l.unset = d.expand(s.getenv)
	l.key = tool.Digest(fmt.Appendf(nil, "%s %q %q %q %#v %d%s", s.digest, l.Name, l.Origin, l.Server, l.OAuth, l.Timeout, l.restrictions()))
	return l
}

// environ is that of the server's process.
func (l launch) environ() []string {
	environ := tool.Setenv(tool.Setenv(l.facts.Environ, "PWD", l.workspace), projectVariable, l.workspace)
	for _, variables := range []map[string]string{l.Origin.Variables, l.Env} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			environ = tool.Setenv(environ, name, variables[name])
		}
	}
	return environ
}

// title is how messages and approvals name the server.
func (d Definition) title() string { return "the MCP server " + d.Name }
