package daemon

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/openrpc"
	"github.com/luc-harness/luc/daemon/methods"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

// connection is one client's. Its calls begin in order, so it needs no lock: each call
// takes a copy of client as it begins.
type connection struct {
	listener      *listener
	services      *services
	conn          *server.Conn
	limits        server.Limits
	pid           int
	peer          peer
	client        session.ClientEnv
	subscriptions *subscriptions
	capabilities  []string
	// lends is the client, once it has sent an environment that background sessions may go on in.
	lends atomic.Pointer[session.ClientEnv]
}

func newConnection(l *listener, conn *server.Conn, pid int, limits server.Limits) *connection {
	c := &connection{listener: l, services: l.services, conn: conn, limits: limits, pid: pid, peer: inspectPeer(pid)}
	c.client = session.ClientEnv{
		Name:      fmt.Sprintf("pid %d", pid),
		Variables: c.peer.withTraits(l.services.variables),
		Umask:     disk.DefaultUmask,
	}
	c.subscriptions = &subscriptions{services: l.services, outbox: conn.Outbox, watchers: map[string]*session.Watcher{}}
	return c
}

// RouterFor implements methods.Connection.
func (c *connection) RouterFor(client session.ClientEnv) server.Router {
	return c.router(func() session.ClientEnv { return client })
}

// AsHost implements methods.Connection.
func (c *connection) AsHost() extension.Client { return c.conn.Outbox }

// router returns every method, less those that this client's process may not use.
func (c *connection) router(client func() session.ClientEnv) server.Router {
	s := c.services
	r := methods.Routes{Router: server.Router{}, Connection: c, Client: client}
	for _, group := range s.methods {
		group.Route(r)
	}
	doctor := &methods.Doctor{Resolver: s.resolver, Agents: s.agents, Store: s.store, Status: c.listener.status}
	doctor.Route(r)
	methods.Handle(r, api.Initialize, c.initialize)
	methods.Handle(r, api.Discover, func(methods.Call, api.Empty) (json.RawMessage, error) { return openrpc.Document() })
	methods.Handle(r, api.SessionAttach, c.subscriptions.attach)
	methods.Handle(r, api.SessionDetach, c.subscriptions.detach)
	methods.Handle(r, api.DaemonStatus, func(methods.Call, api.Empty) (api.DaemonState, error) { return c.listener.status(), nil })
	methods.Handle(r, api.DaemonSubscribe, c.subscribe)
	methods.Handle(r, api.DaemonStop, c.stop)

	s.recovery.holdBack(r.Router, c.resumeBackground)
	c.peer.refuseOtherFiles(r, s.sessions)
	if owner, started := s.resolver.Processes.OwnerOf(c.pid); started && owner.Session != resolve.NotifierOwner {
		forbidAllBut(r.Router, api.Initialize.Name, api.Discover.Name, api.DaemonStatus.Name, api.PackageValidate.Name)
	}
	return r.Router
}

// forbidAllBut is for a process that a tool call started. Almost any method
// could get it an approval, a mode or a history that its session lacks.
func forbidAllBut(r server.Router, harmless ...string) {
	for name := range r {
		if slices.Contains(harmless, name) {
			continue
		}
		r[name] = func(*server.Call, json.RawMessage) (any, error) { //nolint:unparam // the router fixes the signature
			return nil, api.Errorf(api.CodeForbidden,
				"%s is refused to a process that a tool call started; only the user can do this, from a shell of their own", name)
		}
	}
}

func (c *connection) initialize(_ methods.Call, p api.InitializeParams) (api.Initialized, error) {
	build := c.listener.options.Build
	if p.Protocol != 0 && p.Protocol != api.Protocol {
		return api.Initialized{}, api.Errorf(api.CodeIncompatible,
			"this daemon (luc %s) speaks protocol %d, not %d; upgrade luc and run `luc daemon stop`", build.Version, api.Protocol, p.Protocol)
	}
	if p.Cwd != "" && !filepath.IsAbs(p.Cwd) {
		return api.Initialized{}, api.Errorf(api.CodeInvalidParams, "cwd must be an absolute path")
	}
	variables, err := decodeVariables(p)
	if err != nil {
		return api.Initialized{}, err
	}
	c.client.Name = cmp.Or(p.Client.Name, c.client.Name)
	c.client.Cwd = cmp.Or(p.Cwd, c.client.Cwd)
	if p.Umask != nil {
		c.client.Umask = os.FileMode(*p.Umask) & os.ModePerm
	}
	if variables != nil {
		c.client.Variables = c.peer.withTraits(variables)
	}
	if p.Capabilities != nil {
		c.capabilities = p.Capabilities
		c.subscriptions.presence = slices.Contains(p.Capabilities, api.CapabilityPresence)
	}
	if variables != nil && c.isTheUsers() && !c.listener.options.Embedded {
		c.lends.Store(new(c.client))
		c.services.recovery.then(c.resumeBackground)
	}
	onDemand := c.listener.startedOnDemand()
	return api.Initialized{
		Protocol:        api.Protocol,
		Build:           build,
		PID:             os.Getpid(),
		Notices:         append(c.listener.notices(), c.peer.shortfallNotices(onDemand)...),
		Replace:         c.peer.shortfall != "" && onDemand,
		MaxMessageBytes: c.limits.MessageBytes,
		MaxJSONDepth:    c.limits.JSONDepth,
	}, nil
}

func (c *connection) resumeBackground() {
	if client := c.lends.Load(); client != nil {
		c.services.resumeBackground(*client)
	}
}

// isTheUsers reports whether a client's environment may serve the turns of others: luc has not
// started its process, and it sees the daemon's files.
func (c *connection) isTheUsers() bool {
	_, started := c.services.resolver.Processes.OwnerOf(c.pid)
	return !started && c.peer.view == nil
}

// decodeVariables returns the variables that a client has sent, or nil if it sent none.
func decodeVariables(p api.InitializeParams) (map[string]string, error) {
	if p.Env == nil && len(p.EnvBytes) > 0 {
		return nil, api.Errorf(api.CodeInvalidParams, "env_bytes adds to env; give that too")
	}
	variables := p.Env
	for _, encoded := range p.EnvBytes {
		entry, err := base64.StdEncoding.DecodeString(encoded)
		name, value, hasValue := strings.Cut(string(entry), "=")
		if err != nil || !hasValue {
			return nil, api.Errorf(api.CodeInvalidParams, "each entry of env_bytes must be KEY=value in base64")
		}
		variables[name] = value
	}
	for name, value := range variables {
		if strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return nil, api.Errorf(api.CodeInvalidParams, "env cannot hold a NUL, or a name with = in it")
		}
	}
	return variables, nil
}

func (c *connection) subscribe(methods.Call, api.Empty) (api.Empty, error) {
	c.services.subscribers.add(c.conn, slices.Contains(c.capabilities, api.CapabilitySessionChanges))
	return api.Empty{}, nil
}

// stop decides before it answers, and the answer is still delivered: closing a
// connection waits for the call in progress.
func (c *connection) stop(_ methods.Call, p api.StopParams) (api.Empty, error) {
	alone := func() bool {
		for _, pid := range c.listener.conns {
			if pid != c.pid {
				return false
			}
		}
		return true
	}
	if !c.listener.stopIf(func() bool { return !p.IfIdle || alone() && !c.services.busy() }) {
		return api.Empty{}, api.Errorf(api.CodeBusy, "the daemon has an open turn, queued input, a background process or another client")
	}
	return api.Empty{}, nil
}

func (c *connection) serve() {
	defer c.subscriptions.close()
	defer c.services.subscribers.remove(c.conn)
	defer c.services.extensions.Clients.Gone(c.AsHost())
	c.conn.Serve(c.router(func() session.ClientEnv { return c.client }))
}
