package luc

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/tmpl"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

var errTimeout = errors.New("timed out")

func shellCommand(script tmpl.Script, dir string, environ []string, umask fs.FileMode) (tool.Command, error) {
	path, err := proc.LookPath("sh", tool.Getenv(environ, "PATH")+":/bin", dir)
	if err != nil {
		return tool.Command{}, errors.New("sh was not found; put it on PATH")
	}
	// A client that a manifest tool started has that tool's values.
	inherited := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool { return strings.HasPrefix(entry, tmpl.VariablePrefix) })
	return tool.Command{Path: path, Args: []string{"sh", "-c", "--", script.Text}, Dir: dir, Env: append(inherited, script.Environ...), Umask: umask}, nil
}

func timeoutError(limit time.Duration) error {
	return fmt.Errorf("%w after %v and was ended; the manifest's timeout_seconds sets the limit", errTimeout, limit)
}

// exitError takes what Wait returns.
func exitError(exit tool.Exit, err error) error {
	switch {
	case err != nil:
		return err
	case exit.Signal != "":
		return errors.New("killed by " + exit.Signal)
	case exit.Code != 0:
		return fmt.Errorf("exit status %d", exit.Code)
	}
	return nil
}
