package tunnel

import (
	"errors"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api/render"
)

// ErrUnreachable marks the failures that may pass, and so are worth another attempt.
// A refused login is not among them: repeating it can get an address banned.
var ErrUnreachable = errors.New("ssh cannot reach")

// These are exit codes of shells and of ssh.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
	exitSSHFailed     = 255
)

// sshFailed reports whether an exit code is ssh's own, or stands for a signal,
// rather than being the code of the remote command.
func sshFailed(code int) bool { return code < 0 || code == exitSSHFailed }

// explainExit says why ssh has ended before the remote luc was ready.
func (l *Link) explainExit() error {
	code := l.exitCode()
	host := l.target.Host
	luc := l.target.program()
	stderr := l.stderr.inBrackets()
	switch {
	case code == exitNotFound || code == exitNotExecutable:
		return fmt.Errorf("cannot run %s on %s%s; install luc there, or give its path with --remote-luc", luc, host, stderr)
	case !sshFailed(code):
		return fmt.Errorf("`%s rpc --relay` on %s ended with code %d%s; it must be a luc as new as this one", luc, host, code, stderr)
	case strings.Contains(stderr, "Host key verification failed"):
		return fmt.Errorf("ssh does not trust the host key of %s%s; run `ssh %[1]s` to look at it", host, stderr)
	case strings.Contains(stderr, "Permission denied (") || strings.Contains(stderr, "Too many authentication failures"):
		return fmt.Errorf("%s refused the login%s; luc asks for no password, "+
			"so set up a key (ssh-copy-id), unlock it (ssh-add), or keep a ControlMaster open", host, stderr)
	}
	return fmt.Errorf("%w %s%s", ErrUnreachable, host, stderr)
}

// tailWriter keeps the end of what is written to it.
type tailWriter struct{ text string }

func (w *tailWriter) Write(p []byte) (int, error) {
	const maxBytes = 2000
	w.text = render.Suffix(w.text+string(p), maxBytes)
	return len(p), nil
}

// inBrackets returns the text on one line, to be added to a message, or "" if there is no text.
func (w *tailWriter) inBrackets() string {
	words := strings.Fields(w.text)
	if len(words) == 0 {
		return ""
	}
	return " (" + strings.Join(words, " ") + ")"
}
