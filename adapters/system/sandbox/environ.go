package sandbox

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// sandboxEnviron points tools at the folders that they can write, and drops what is out of reach.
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
	env = without(env, "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS")
	return replacing(env, set...)
}

// proxyEnviron sends programs to the proxy at a URL.
func proxyEnviron(env []string, proxy string) []string {
	// A project's tests and servers must meet each other directly, as they do outside.
	const direct = "localhost,127.0.0.1,::1,0.0.0.0,.localhost"
	env = replacing(env,
		"HTTP_PROXY="+proxy, "http_proxy="+proxy, "HTTPS_PROXY="+proxy, "https_proxy="+proxy, "NO_PROXY="+direct, "no_proxy="+direct,
		// These beat a proxy in the programs' own files, and send a registry on localhost to luc's too.
		"npm_config_proxy="+proxy, "npm_config_https_proxy="+proxy, "npm_config_noproxy=nowhere.invalid", "PIP_PROXY="+proxy,
	)
	// A package manager must wait for a person's answer, where it would give up after some seconds.
	anHour := []string{"npm_config_fetch_timeout=3600000", "PIP_TIMEOUT=3600", "UV_HTTP_TIMEOUT=3600", "CARGO_HTTP_TIMEOUT=3600"}
	for _, entry := range anHour {
		if !slices.ContainsFunc(env, func(other string) bool { return strings.EqualFold(keyOf(other), keyOf(entry)) }) {
			env = append(env, entry)
		}
	}
	return env
}

// replacing returns a copy of an environment with some entries in place of those of the same names, in any case.
func replacing(env []string, entries ...string) []string {
	return append(without(env, entries...), entries...)
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(keyOf(entry), keyOf(name)) })
	})
}

func keyOf(entry string) string {
	key, _, _ := strings.Cut(entry, "=")
	return key
}
