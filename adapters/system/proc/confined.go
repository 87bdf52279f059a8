package proc

import (
	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
	"github.com/luc-harness/luc/engine/tool"
)

// Confinement is the sandbox of one command, on Linux.
type Confinement struct {
	Spec confine.Spec
	// Placeholders are released once the command's whole tree is gone.
	Placeholders []*confine.Placeholder
}

func (c *Confinement) needsNamespaces() bool { return c != nil && c.Spec.Namespaces }

func (c *Confinement) placeholderPaths() (paths []string) {
	for _, p := range c.Placeholders {
		paths = append(paths, p.Path)
	}
	return paths
}

// Release lets the placeholders go.
func (c *Confinement) Release() {
	if c == nil {
		return
	}
	for _, p := range c.Placeholders {
		p.Release()
	}
}

// StartConfined starts a program that belongs to o, and takes over c. With
// namespaces, a session's commands share pids and a loopback while any of them
// is alive, and PID is the number by which they know the program. c is nil on macOS.
// ended is called once, when the program's last descendant is gone or its start has failed.
func (p *Pool) StartConfined(o Owner, cmd tool.Command, c *Confinement, ended func()) (tool.Process, error) {
	return starter{pool: p, owner: o, confinement: c, ended: ended}.Start(cmd)
}

// WarmNamespaces gets a session's namespaces and a supervisor in them ready, unless
// such a supervisor is idle already. If that fails, the first command says why.
func (p *Pool) WarmNamespaces(session string) {
	if conn, _, err := p.lease(session, true, ""); err == nil {
		p.release(conn)
	}
}
