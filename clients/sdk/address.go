package sdk

import (
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk/tunnel"
)

// ParseRemote splits HOST or HOST:DIR into Options.Remote and Options.Dir. An
// IPv6 address stands in brackets.
func ParseRemote(address string) (host, dir string, err error) {
	host, dir, _ = strings.Cut(address, ":")
	if user, _, bracketed := strings.Cut(host, "["); bracketed {
		inside, rest, closed := strings.Cut(address[len(user)+1:], "]")
		if closed && (rest == "" || rest[0] == ':') {
			host, dir = user+inside, strings.TrimPrefix(rest, ":")
		}
	}
	if strings.HasPrefix(dir, "//") {
		return "", "", api.Errorf(api.CodeInvalidParams, "give HOST or HOST:DIR, not a URL; a port belongs in your ssh config")
	}
	return host, dir, tunnel.CheckHost(host)
}

// address is the reverse of ParseRemote. It puts brackets around whatever holds a colon.
func (o Options) address() string {
	hostStart := strings.LastIndex(o.Remote, "@") + 1
	user := o.Remote[:hostStart]
	host := o.Remote[hostStart:]
	address := o.Remote
	switch {
	case strings.Contains(user, ":"):
		address = "[" + o.Remote + "]"
	case strings.Contains(host, ":"):
		address = user + "[" + host + "]"
	}
	if o.Dir != "" {
		address += ":" + o.Dir
	}
	return address
}

// Command returns the start of a command line that reaches the same daemon, for
// advice to the user. It is "luc", or for example "luc --remote box:work".
func (o Options) Command() string {
	if o.Remote == "" {
		return "luc"
	}
	command := "luc --remote " + tunnel.Quote(o.address())
	if o.RemoteExecutable != "" {
		command += " --remote-luc " + tunnel.Quote(o.RemoteExecutable)
	}
	return command
}
