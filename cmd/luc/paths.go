package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
)

// daemonPath returns a path as the daemon must be given it.
func daemonPath(path string) (string, error) {
	if remoteHost() != "" {
		return path, checkRemotePath(path)
	}
	return filepath.Abs(path)
}

// checkRemotePath keeps a user of --remote from taking a path on the remote machine for a local path.
func checkRemotePath(path string) error {
	host := remoteHost()
	if host == "" {
		return nil
	}
	if !filepath.IsAbs(path) {
		return api.Errorf(api.CodeInvalidParams,
			"with --remote, %s would be looked for on %s, and nothing is copied there; give its absolute path on that machine", path, host)
	}
	if exists(path) {
		warn(fmt.Sprintf("%s is taken from %s, not from this machine", path, host))
	}
	return nil
}

// checkRemoteSource is checkRemotePath for what may also be a URL or a name.
func checkRemoteSource(source string) error {
	if strings.HasPrefix(source, ".") || exists(source) {
		return checkRemotePath(source)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkedArg wants the argument at an index to be the last, and to pass a check.
func checkedArg(index int, check func(string) error) cobra.PositionalArgs {
	return cobra.MatchAll(argsBetween(index+1, index+1), func(_ *cobra.Command, args []string) error {
		return check(args[index])
	})
}
