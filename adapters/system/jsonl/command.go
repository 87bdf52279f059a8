package jsonl

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// Command resolves the command of a manifest that lies in dir, to run there with
// the umask 022. An absolute name stays, one with a slash is taken from dir, and a
// bare one is searched for in environ's PATH. Of a repeated variable, the last counts.
func Command(name string, args []string, dir string, environ []string) (tool.Command, error) {
	environ = withoutRepeats(environ)
	path, err := proc.LookPath(name, tool.Getenv(environ, "PATH"), dir)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return tool.Command{}, fmt.Errorf("the command %q cannot be run (%w); make it executable with chmod +x", name, errors.Unwrap(err))
	case err != nil && !strings.Contains(name, "/"):
		return tool.Command{}, fmt.Errorf("the command %q is not in PATH; install it, or write ./%[1]s for a file beside the manifest",
			name)
	case err != nil:
		return tool.Command{}, fmt.Errorf("the command %q cannot be run: %w", name, errors.Unwrap(err))
	}
	return tool.Command{Path: path, Args: append([]string{path}, args...), Dir: dir, Env: environ, Umask: 0o022}, nil
}

// withoutRepeats keeps only the last value of each variable, because programs differ on which they take.
func withoutRepeats(environ []string) (unique []string) {
	places := map[string]int{}
	for _, entry := range environ {
		key, _, _ := strings.Cut(entry, "=")
		if i, seen := places[key]; seen {
			unique[i] = entry
			continue
		}
		places[key] = len(unique)
		unique = append(unique, entry)
	}
	return unique
}
