package shell

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// environ returns the client's environment, set up for a run that nobody watches.
func environ(env *tool.Env) []string {
	settings := []string{
		"PWD=" + env.Dir,
		// An editor that accepts the text as it is.
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
		"TERM=dumb", "NO_COLOR=1",
		// No question on a terminal or in a window. Credential helpers and agents still work.
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
		// Lets `git status` run beside other commands without taking the index lock.
		"GIT_OPTIONAL_LOCKS=0",
	}
	dropped := []string{"OLDPWD=", "FORCE_COLOR=", "CLICOLOR_FORCE=", "COLORTERM=", "GPG_TTY="}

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
