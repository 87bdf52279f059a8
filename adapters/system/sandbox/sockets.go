package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// outsideSockets lists the unix sockets to cover, since a read-only mount does
// not stop a connection. The kernel's table has those of the daemon's network
// namespace; a container is usually handed others in /run or by a variable.
func outsideSockets(env []string) []string {
	table, _ := os.ReadFile("/proc/net/unix")
	found, _ := filepath.Glob("/run/*.sock")
	found = append(found, boundPaths(string(table))...)
	found = append(found,
		"/run/dbus/system_bus_socket",
		tool.Getenv(env, "SSH_AUTH_SOCK"),
		strings.TrimPrefix(tool.Getenv(env, "DOCKER_HOST"), "unix://"),
	)
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(path string) bool {
		info, err := os.Stat(path)
		return !filepath.IsAbs(path) || err != nil || info.Mode()&fs.ModeSocket == 0
	})
}

// boundPaths returns the absolute paths in the text of /proc/net/unix.
func boundPaths(table string) (paths []string) {
	for line := range strings.Lines(table) {
		if i := strings.IndexAny(line, "/@"); i > 0 && line[i-1:i+1] == " /" {
			paths = append(paths, strings.TrimSuffix(line[i:], "\n"))
		}
	}
	return paths
}
