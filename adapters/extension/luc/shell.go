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

// shellCommand returns the command that runs a script with sh.
func shellCommand(script tmpl.Script, dir string, environ []string, umask fs.FileMode) (tool.Command, error) {
	path, err := proc.LookPath("sh", tool.Getenv(environ, "PATH")+":/bin", dir)
	if err != nil {
		return tool.Command{}, errors.New("sh was not found; put it on PATH")
	}
	// If a manifest tool started the client, the client's environment still has that tool's values.
	isStale := func(entry string) bool { return strings.HasPrefix(entry, tmpl.VariablePrefix) }
	env := append(slices.DeleteFunc(slices.Clone(environ), isStale), script.Environ...)
	return tool.Command{Path: path, Args: []string{"sh", "-c", "--", script.Text}, Dir: dir, Env: env, Umask: umask}, nil
}

func timeoutError(limit time.Duration) error {
	return fmt.Errorf("%w after %v and was ended; the manifest's timeout_seconds sets the limit", errTimeout, limit)
}

// exitError turns the results of Wait into one error, which is nil after a clean exit.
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
