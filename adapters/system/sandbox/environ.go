package sandbox

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// sandboxEnviron points tools at the folders that they can write. Stores of downloaded
// code, such as Go's module cache, stay where they are and are read in place:
// without a network there is nothing to add to them.
func sandboxEnviron(env []string, temp, caches string) []string {
	set := []string{"TMPDIR=" + temp, "TMP=" + temp, "TEMP=" + temp, "GOTMPDIR=" + temp, "npm_config_update_notifier=false"}
	if caches != "" {
		for _, key := range []string{
			"XDG_CACHE_HOME", "GOCACHE", "GOLANGCI_LINT_CACHE", "npm_config_cache", "YARN_CACHE_FOLDER",
			"PIP_CACHE_DIR", "UV_CACHE_DIR", "CCACHE_DIR",
		} {
			set = append(set, key+"="+filepath.Join(caches, strings.ToLower(key)))
		}
		// These two stores would otherwise move with XDG_CACHE_HOME.
		if runtime.GOOS == "linux" {
			usual := cmp.Or(tool.Getenv(env, "XDG_CACHE_HOME"), tool.Getenv(env, "HOME")+"/.cache")
			set = append(set,
				"COREPACK_HOME="+cmp.Or(tool.Getenv(env, "COREPACK_HOME"), usual+"/node/corepack"),
				"PLAYWRIGHT_BROWSERS_PATH="+cmp.Or(tool.Getenv(env, "PLAYWRIGHT_BROWSERS_PATH"), usual+"/ms-playwright"))
		}
	}
	// A proxy is out of reach, and would swallow requests meant for the loopback.
	dropped := slices.Concat(set, []string{"HTTP_PROXY=", "HTTPS_PROXY=", "ALL_PROXY=", "SSH_AUTH_SOCK=", "DBUS_SESSION_BUS_ADDRESS="})
	kept := slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return slices.ContainsFunc(dropped, func(other string) bool { return strings.EqualFold(keyOf(entry), keyOf(other)) })
	})
	return append(kept, set...)
}

func keyOf(entry string) string {
	key, _, _ := strings.Cut(entry, "=")
	return key
}
