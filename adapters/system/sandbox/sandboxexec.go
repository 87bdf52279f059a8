package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// profileHead denies all that is not named, the network and most system
// services included. In a profile, the last rule that matches decides. Of the terminals, a command
// may use those that it has opened itself, which carry an extension, and none of the user's.
const profileHead = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow system-socket (socket-domain AF_UNIX))
(allow file-read*)
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow file-write-data file-ioctl (literal "/dev/tty"))
(allow pseudo-tty)
(allow file-write* file-ioctl (literal "/dev/ptmx"))
(deny file-read-data (regex #"^/dev/ttys[0-9]+$"))
(allow file-read-data file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow network-bind network-inbound (local ip "localhost:*"))
`

// networkRules open the proxy's port, and the listed ports of the loopback. A profile cannot tell a
// command's own server from any other on this machine, so the rest of the loopback stays closed.
func (s starter) networkRules(proxyPort int) string {
	rule := func(verdict string, port int) string {
		if port == 0 {
			return "(" + verdict + ` network-outbound (remote ip "localhost:*"))` + "\n"
		}
		return fmt.Sprintf("(%s network-outbound (remote ip \"localhost:%d\"))\n", verdict, port)
	}
	var rules []string
	for _, listed := range s.listedLocalPorts() {
		rules = append(rules, rule("allow", listed.Port))
	}
	for _, denial := range s.policy.Network.Denied {
		if denial.Matches("localhost", denial.Port) {
			rules = append(rules, rule("deny", denial.Port))
		}
	}
	rules = append(rules, rule("allow", proxyPort))
	if s.policy.AllowTrustd {
		rules = append(rules, `(allow mach-lookup (global-name "com.apple.trustd.agent"))`+"\n")
	}
	return strings.Join(rules, "")
}

// underProfile returns the command as sandbox-exec runs it, with some rules for the network.
func underProfile(cmd tool.Command, p paths, network string) tool.Command {
	rules := profile(p) + network
	if terminal, ok := cmd.Terminal.(*os.File); ok {
		rules += fmt.Sprintf("(allow file-read-data file-write-data file-ioctl (literal %q))\n", terminal.Name())
	}
	args := []string{"sandbox-exec", "-p", rules, cmd.Path}
	cmd.Path = sandboxExec
	cmd.Args = append(args, cmd.Args[min(1, len(cmd.Args)):]...)
	return cmd
}

// profile returns the rules for sandbox-exec. They are sorted by path, so that the deepest decides.
func profile(p paths) string {
	type rule struct{ path, format string }
	var rules []rule
	add := func(routes []route, format string) {
		for _, r := range routes {
			rules = append(rules, rule{r.full, format})
		}
	}
	add(p.readable, "(allow file-read* (subpath %s))\n")
	add(p.writable, "(allow file-read* file-write* network-bind network-outbound (subpath %s))\n")
	add(p.readOnly, "(deny file-write* (subpath %s))\n")
	add(p.hidden, "(deny file-read* file-write* network-bind network-outbound (subpath %s))\n")
	slices.SortStableFunc(rules, func(a, b rule) int { return strings.Compare(a.path, b.path) })

	// Renaming a parent would take a path out from under its rule.
	for _, r := range slices.Concat(p.writable, p.readOnly, existing(p.hidden)) {
		for _, path := range append(slices.Clip(r.via), r.end) {
			if p.inWritable(path) {
				rules = append(rules, rule{path, "(deny file-write-unlink (literal %s))\n"})
			}
		}
	}
	for _, r := range p.readOnly {
		if r.end != r.full { // and so would moving a ready-made parent into place
			rules = append(rules, rule{r.end, "(deny file-write* (literal %s))\n"})
		}
	}
	for _, r := range slices.Concat(p.writable, p.readable) {
		for _, path := range r.via {
			rules = append(rules, rule{path, "(allow file-read-metadata (literal %s))\n"})
		}
	}

	text := []byte(profileHead)
	written := map[rule]bool{}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, r := range rules {
		if !written[r] {
			text = fmt.Appendf(text, r.format, `"`+escape.Replace(r.path)+`"`)
			written[r] = true
		}
	}
	return string(text)
}
