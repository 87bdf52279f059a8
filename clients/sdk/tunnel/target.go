package tunnel

import (
	"cmp"
	"strings"

	"github.com/luc-harness/luc/api"
)

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// Target is a luc on another machine.
type Target struct {
	// Host is an ssh destination.
	Host string
	// Luc is the path of the program on that machine. Default: luc.
	Luc string
	// Environ is the environment of ssh. Default: the environment of this process.
	Environ []string
}

// CheckHost refuses what ssh could take for an option, or pass to the shell of a
// ProxyCommand as more than a word.
func CheckHost(host string) error {
	isOneWord := host != "" && consistsOf(host, alphanumeric+"_-.@:+")
	looksLikeOption := strings.HasPrefix(host, "-") || strings.Contains(host, "@-")
	if !isOneWord || looksLikeOption || strings.HasSuffix(host, "@") {
		return api.Errorf(api.CodeInvalidParams, "%q is not a host; give a name, user@name, or a Host of your ssh config, "+
			"which is also the place for ports and options", host)
	}
	return nil
}

// sshArgs returns the arguments with which ssh runs the remote end of the tunnel.
func (t Target) sshArgs() []string {
	// The remote machine gets no terminal, and neither this machine's keys nor its display.
	args := []string{"-T", "-a", "-x"}
	for _, option := range []string{
		"BatchMode=yes", // A connection can be made at any time, even under a full-screen client.
		"ConnectTimeout=15",
		"ServerAliveInterval=5",
		"ServerAliveCountMax=3",
		"ControlMaster=no", // Use a master, but do not become a master that others depend on.
		"ClearAllForwardings=yes",
		"PermitLocalCommand=no",
		"RemoteCommand=none",
		"LogLevel=ERROR",
	} {
		args = append(args, "-o", option)
	}
	program := Quote(t.program())
	if relative, inHome := strings.CutPrefix(t.Luc, "~/"); inHome {
		program = "~/" + Quote(relative)
	}
	return append(args, "--", t.Host, program+" rpc --relay")
}

func (t Target) program() string { return cmp.Or(t.Luc, "luc") }

// Quote makes text one word of a command for sh, bash, zsh or fish, interactive or not.
func Quote(text string) string {
	if text != "" && consistsOf(text, alphanumeric+"_-./:@") {
		return text
	}
	// A backslash goes outside the quotes, because fish takes it for an escape inside them.
	return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(text) + "'"
}

// consistsOf reports whether every character of text is in allowed.
func consistsOf(text, allowed string) bool { return strings.Trim(text, allowed) == "" }
