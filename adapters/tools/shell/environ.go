package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// environ returns the client's environment, set up for a run that nobody watches.
func environ(env *tool.Env) []string {
	return environWith(env,
		// An editor that accepts the text as it is.
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"TERM=dumb", "NO_COLOR=1",
		// No question on a terminal or in a window. Credential helpers and agents still work.
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
	)
}

// terminalEnviron returns the client's environment for a job in a terminal. The model cannot
// use a window, so its questions and its editor must be in that terminal.
func terminalEnviron(env *tool.Env) []string {
	settings := []string{"TERM=xterm-256color"}
	if !env.ByPerson {
		editor := terminalEditor(env)
		settings = append(settings, "EDITOR="+editor, "VISUAL="+editor, "GIT_EDITOR="+editor, "GIT_SEQUENCE_EDITOR="+editor,
			"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never")
	}
	return environWith(env, settings...)
}

// terminalEditor returns an editor that needs no window: the user's own, if it is a well-known one.
func terminalEditor(env *tool.Env) string {
	known := []string{"vi", "vim", "nano", "nvim", "ed"}
	if own := cmp.Or(env.Getenv("VISUAL"), env.Getenv("EDITOR")); slices.Contains(known, filepath.Base(own)) {
		return own
	}
	for _, name := range known {
		if _, err := proc.LookPath(name, env.Getenv("PATH"), env.Dir); err == nil {
			return name
		}
	}
	return known[0]
}

// environWith returns the client's environment with some settings, and those that every command gets.
func environWith(env *tool.Env, settings ...string) []string {
	settings = append(settings,
		"PWD="+env.Dir,
		"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
		// Python would hold back what it prints to a pipe.
		"PYTHONUNBUFFERED=1",
		// Lets `git status` run beside other commands without taking the index lock.
		"GIT_OPTIONAL_LOCKS=0",
	)
	dropped := []string{"OLDPWD=", "FORCE_COLOR=", "CLICOLOR_FORCE=", "COLORTERM=", "GPG_TTY=", "COLUMNS=", "LINES="}

	entries := make([]string, 0, len(env.Environ)+len(settings))
	for _, entry := range env.Environ {
		key := entry[:strings.IndexByte(entry, '=')+1]
		overrides := func(setting string) bool { return strings.HasPrefix(setting, key) }
		if !slices.ContainsFunc(settings, overrides) && !slices.Contains(dropped, key) {
			entries = append(entries, entry)
		}
	}
	return append(entries, settings...)
}
