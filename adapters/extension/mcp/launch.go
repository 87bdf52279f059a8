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

// sessionEnv is the part of a session that decides which servers it can share with other sessions.
type sessionEnv struct {
	workspace string
	facts     hook.Facts
	// digest covers the workspace, the umask and the variables that matter to a server.
	digest string
	// consulted holds the variables that definitions have asked for, with their values.
	consulted map[string]string
}

func newSessionEnv(workspace string, facts hook.Facts) *sessionEnv {
	environ := slices.DeleteFunc(slices.Clone(facts.Environ), describesTerminal)
	slices.Sort(environ)
	digest := tool.Digest(fmt.Appendf(nil, "%s\x00%o\x00%s", workspace, facts.Umask, strings.Join(environ, "\x00")))
	return &sessionEnv{workspace: workspace, facts: facts, digest: digest, consulted: map[string]string{}}
}

// matches is a quick test of whether the session's environment is still the same.
func (s *sessionEnv) matches(now hook.Facts) bool {
	for name, value := range s.consulted {
		if now.Getenv(name) != value {
			return false
		}
	}
	return now.Umask == s.facts.Umask && slices.Equal(now.Environ, s.facts.Environ)
}

func (s *sessionEnv) getenv(name string) string {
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
	prefixes := []string{
		"TERM", "TMUX", "LUC_", "ITERM_", "KITTY_", "WEZTERM_", "ALACRITTY_", "KONSOLE_", "GNOME_TERMINAL_",
		"ZELLIJ", "STARSHIP_", "ATUIN_", "VSCODE_",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// launch is all that a server is started from. Its definition has its variables filled in.
type launch struct {
	Definition
	// unsetErr names the variables that the definition lacks, or is nil.
	unsetErr error
	// key is the same for launches that can share a server.
	key string
	// target is the command or URL as it may be shown.
	target    string
	secrets   tool.Secrets
	workspace string
	facts     hook.Facts
}

func (s *sessionEnv) launch(d Definition) launch {
	l := launch{target: d.Target(), secrets: tool.NewSecrets(d.Secrets(s.getenv)...), workspace: s.workspace, facts: s.facts}
	l.Definition, l.unsetErr = d.expand(s.getenv)
	l.key = tool.Digest(fmt.Appendf(nil, "%s %q %q %q %#v %d%s", s.digest, l.Name, l.Origin, l.Server, l.OAuth, l.Timeout, l.restrictions()))
	return l
}

// environ returns the environment of the server's process.
func (l launch) environ() []string {
	environ := tool.Setenv(l.facts.Environ, "PWD", l.workspace)
	environ = tool.Setenv(environ, projectVariable, l.workspace)
	for _, variables := range []map[string]string{l.Origin.Variables, l.Env} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			environ = tool.Setenv(environ, name, variables[name])
		}
	}
	return environ
}
