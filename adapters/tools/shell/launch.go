package shell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// maxArgument keeps a command well inside Linux's 128 KiB for one argument.
	maxArgument = 100 << 10
	// systemShells is searched after the client's PATH.
	systemShells = "/bin"
)

// launch is a command made ready for a shell.
type launch struct {
	env   *tool.Env
	path  string
	args  []string
	note  string   // told to the model with any result
	blobs []string // what the command needs kept
}

func newLaunch(env *tool.Env, command, fallbackPath string) (launch, error) {
	l := launch{env: env}
	if err := checkDir(env.Dir); err != nil {
		return l, err
	}
	if err := l.findShell(env.Getenv("PATH") + ":" + fallbackPath); err != nil {
		return l, err
	}
	if len(command) > maxArgument {
		id, err := save(env.Blobs, command)
		if err != nil {
			return l, fmt.Errorf("save the long command: %w", err)
		}
		l.blobs, command = []string{id}, ". "+quote(env.Blobs.Path(id))
	}
	l.args = append(l.args, "-c", "--", command)
	return l, nil
}

func checkDir(dir string) error {
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir() {
		return fmt.Errorf("the session's directory %s no longer exists, so no command can run; restore it, or have the user run `luc sessions move ID DIR`", dir)
	}
	return err
}

func (l *launch) findShell(pathList string) (err error) {
	if l.path, err = proc.LookPath("bash", pathList, l.env.Dir); err == nil {
		l.args = []string{"bash", "--norc"} // under ssh, bash would read .bashrc even with -c
		return nil
	}
	if l.path, err = proc.LookPath("sh", pathList, l.env.Dir); err == nil {
		l.args, l.note = []string{"sh"}, "bash was not found, so this ran in sh; use only POSIX syntax."
		return nil
	}
	return errors.New("found neither bash nor sh; install bash or put it on PATH")
}

func save(blobs tool.Blobs, text string) (id string, err error) {
	id, w, err := blobs.Create()
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(w, text)
	return id, errors.Join(err, w.Close())
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func (l launch) start(output io.Writer) (tool.Process, error) {
	cmd := tool.Command{Path: l.path, Args: l.args, Dir: l.env.Dir, Umask: l.env.Umask, Env: environ(l.env), Output: output}
	for _, id := range l.blobs {
		cmd.Reads = append(cmd.Reads, l.env.Blobs.Path(id))
	}
	return l.env.Processes.Start(cmd)
}

func (l launch) result(text string, blobs ...string) tool.Result {
	return tool.Result{Text: strings.TrimSpace(text + "\n" + l.note), Blobs: append(blobs, l.blobs...)}
}
