package shell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/syntax"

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
	env    *tool.Env
	in     input
	script *tool.Script
	path   string
	args   []string
	lang   syntax.LangVariant // the language that the shell speaks
	note   string             // told to the model with any result
	blobs  []string           // the ids of blobs that the command reads, which must be kept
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
		id, err := saveBlob(env.Blobs, command)
		if err != nil {
			return l, fmt.Errorf("save the long command: %w", err)
		}
		file, err := syntax.Quote(env.Blobs.Path(id), l.lang)
		if err != nil {
			return l, fmt.Errorf("name the file of the long command: %w", err)
		}
		l.blobs = []string{id}
		command = ". " + file
	}
	l.args = append(l.args, "-c", "--", command)
	return l, nil
}

func checkDir(dir string) error {
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir() {
		return fmt.Errorf("the session's directory %s no longer exists, so no command can run; "+
			"restore it, or have the user run `luc sessions move ID DIR`", dir)
	}
	return err
}

// findShell chooses bash, or else sh.
func (l *launch) findShell(pathList string) error {
	if path, err := proc.LookPath("bash", pathList, l.env.Dir); err == nil {
		l.path = path
		l.args = []string{"bash", "--norc"} // under ssh, bash would read .bashrc even with -c
		l.lang = syntax.LangBash
		return nil
	}
	if path, err := proc.LookPath("sh", pathList, l.env.Dir); err == nil {
		l.path = path
		l.args = []string{"sh"}
		l.lang = syntax.LangPOSIX
		l.note = "bash was not found, so this ran in sh; use only POSIX syntax."
		return nil
	}
	return errors.New("found neither bash nor sh; install bash or put it on PATH")
}

func saveBlob(blobs tool.Blobs, text string) (id string, err error) {
	id, w, err := blobs.Create()
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(w, text)
	return id, errors.Join(err, w.Close())
}

// start takes a command that has only its environment and its streams.
func (l launch) start(cmd tool.Command) (*running, error) {
	cmd.Path = l.path
	cmd.Args = l.args
	cmd.Dir = l.env.Dir
	cmd.Umask = l.env.Umask
	for _, id := range l.blobs {
		cmd.Reads = append(cmd.Reads, l.env.Blobs.Path(id))
	}
	told := &notices{}
	cmd.Notice = told.add
	process, err := l.env.Processes.Start(cmd)
	if err != nil {
		return nil, err
	}
	return awaitInBackground(process, told), nil
}

func (l launch) result(text string, blobs ...string) tool.Result {
	return tool.Result{Text: strings.TrimSpace(text + "\n" + l.note), Blobs: append(blobs, l.blobs...)}
}

func describeExit(exit tool.Exit) string {
	if exit.Signal != "" {
		return "Killed by " + exit.Signal
	}
	text := fmt.Sprintf("Exit code %d", exit.Code)
	if name := signalOfExitCode(exit.Code); name != "" {
		text += " (usually means " + name + ")"
	}
	return text
}

// signalOfExitCode names the signal that a shell reports with this exit code, when the
// signal killed a child rather than the shell itself. It returns "" for any other code.
func signalOfExitCode(code int) string {
	if code <= 128 {
		return ""
	}
	return unix.SignalName(unix.Signal(code - 128))
}
