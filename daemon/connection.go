package daemon

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/openrpc"
	"github.com/luc-harness/luc/rpc/server"
)

// client is one connection. Its calls run in order, so it needs no lock as long
// as a handler takes what it needs before it yields.
type client struct {
	host        *host
	conn        *server.Conn
	limits      server.Limits
	pid         int
	caller      *caller
	attachments *attachments
	peer        peer
}

func newClient(h *host, conn *server.Conn, pid int, limits server.Limits) *client {
	c := &client{host: h, conn: conn, limits: limits, pid: pid, caller: &caller{services: h.services, env: h.env, umask: disk.DefaultUmask, name: fmt.Sprintf("pid %d", pid)}}
	c.peer = inspectPeer(pid)
	c.caller.env = c.peer.withTraits(h.env)
	c.attachments = newAttachments(c.caller, conn.Outbox)
	return c
}

// router registers each method on the value that owns it.
func (c *client) router() server.Router {
	r, sessions, history, turns := server.Router{}, sessionMethods{c.caller}, historyMethods{c.caller}, turnMethods{c.caller}
	server.Handle(r, api.Initialize, c.initialize)
	server.Handle(r, api.Discover, func(*server.Call, api.Empty) (json.RawMessage, error) { return openrpc.Document() })

	server.Handle(r, api.SessionCreate, sessions.create)
	server.Handle(r, api.SessionGet, sessions.get)
	server.Handle(r, api.SessionUpdate, sessions.update)
	server.Handle(r, api.SessionClose, sessions.close)
	server.Handle(r, api.SessionDelete, sessions.delete)
	server.Handle(r, api.SessionList, sessions.list)
	server.Handle(r, api.SessionSearch, sessions.search)
	server.Handle(r, api.SessionAttach, c.attachments.attach)
	server.Handle(r, api.SessionDetach, c.attachments.detach)

	server.Handle(r, api.SessionEvents, history.events)
	server.Handle(r, api.SessionFork, history.fork)
	server.Handle(r, api.SessionRewind, history.rewind)
	server.Handle(r, api.SessionExport, history.export)
	server.Handle(r, api.SessionImport, history.importFile)
	server.Handle(r, api.SessionGC, history.collect)

	server.Handle(r, api.TurnStart, c.start)
	server.Handle(r, api.TurnWait, turns.wait)
	server.Handle(r, api.TurnCancel, turns.cancel)
	server.Handle(r, api.TurnResume, turns.resume)
	server.Handle(r, api.ApprovalList, turns.pending)
	server.Handle(r, api.ApprovalAnswer, turns.decide)
	server.Handle(r, api.QuestionAnswer, turns.answer)

	tasks, schedules := taskMethods{c.caller}, scheduleMethods{c.caller}
	server.Handle(r, api.TaskList, tasks.list)
	server.Handle(r, api.TaskOutput, tasks.output)
	server.Handle(r, api.TaskStop, tasks.stop)
	server.Handle(r, api.CronCreate, schedules.create)
	server.Handle(r, api.CronList, schedules.list)
	server.Handle(r, api.CronDelete, schedules.delete)
	server.Handle(r, api.CronRun, schedules.run)

	authority := authorityMethods{c.caller}
	server.Handle(r, api.ConfigExplain, authority.explain)
	server.Handle(r, api.WorkspaceTrust, authority.trust)

	context, providers, settings := contextMethods{c.caller}, providerMethods{c.caller}, settingsMethods{c.caller}
	server.Handle(r, api.SessionCompact, context.compact)
	server.Handle(r, api.SessionContext, context.breakdown)
	server.Handle(r, api.WorkspaceFiles, context.findFiles)
	server.Handle(r, api.MemoryList, context.memory)
	server.Handle(r, api.MemoryDelete, context.forget)
	server.Handle(r, api.ModelList, providers.models)
	server.Handle(r, api.AuthSet, providers.setKey)
	server.Handle(r, api.AuthList, providers.listKeys)
	server.Handle(r, api.AuthUnset, providers.unsetKey)
	server.Handle(r, api.ConfigShow, settings.show)
	server.Handle(r, api.ConfigSet, settings.set)

	runtime, servers := runtimeMethods{c.caller}, serverMethods{c.caller}
	server.Handle(r, api.RuntimeInspect, runtime.inspect)
	server.Handle(r, api.RuntimeReload, runtime.reloadAll)
	server.Handle(r, api.CommandList, runtime.commands)
	server.Handle(r, api.CommandRun, c.run)
	server.Handle(r, api.ViewRender, runtime.render)
	server.Handle(r, api.ActionPerform, runtime.perform)
	server.Handle(r, api.ActionAnswer, runtime.answer)
	server.Handle(r, api.MCPAdd, servers.add)
	server.Handle(r, api.MCPRemove, servers.remove)
	server.Handle(r, api.MCPList, servers.list)
	server.Handle(r, api.MCPLogin, servers.login)
	c.caller.routeInstalls(r)

	server.Handle(r, api.DaemonDoctor, c.doctor)
	server.Handle(r, api.DaemonSubscribe, c.subscribe)
	server.Handle(r, api.DaemonStatus, c.host.status)
	server.Handle(r, api.DaemonStop, c.stop)
	c.refuseOtherFiles(r)
	if owner, started := c.host.processes.OwnerOf(c.pid); started && owner.Session != notifierOwner {
		forbidAllBut(r, api.Initialize.Name, api.Discover.Name, api.DaemonStatus.Name, api.PackageValidate.Name)
	}
	return r
}

// forbidAllBut is for a process that a tool call started. Almost any method
// could get it an approval, a mode or a history that its session lacks.
func forbidAllBut(r server.Router, harmless ...string) {
	for name := range r {
		if !slices.Contains(harmless, name) {
			r[name] = func(*server.Call, json.RawMessage) (any, error) { //nolint:unparam // the router fixes the signature
				return nil, api.Errorf(api.CodeForbidden, "%s is refused to a process that a tool call started; only the user can do this, from a shell of their own", name)
			}
		}
	}
}

func (c *client) initialize(_ *server.Call, p api.InitializeParams) (none api.Initialized, err error) {
	if p.Protocol != 0 && p.Protocol != api.Protocol {
		return none, api.Errorf(api.CodeIncompatible, "this daemon (luc %s) speaks protocol %d, not %d; upgrade luc and run `luc daemon stop`", c.host.options.Build.Version, api.Protocol, p.Protocol)
	}
	if p.Cwd != "" && !filepath.IsAbs(p.Cwd) {
		return none, api.Errorf(api.CodeInvalidParams, "cwd must be an absolute path")
	}
	if p.Env, err = decodeEnvironment(p); err != nil {
		return none, err
	}
	if p.Client.Name != "" {
		c.caller.name = p.Client.Name
	}
	if p.Cwd != "" {
		c.caller.cwd = p.Cwd
	}
	if p.Umask != nil {
		c.caller.umask = os.FileMode(*p.Umask) & os.ModePerm
	}
	if p.Capabilities != nil {
		c.attachments.presence = slices.Contains(p.Capabilities, api.CapabilityPresence)
	}
	if p.Env != nil {
		c.caller.env = c.peer.withTraits(p.Env)
	}
	return api.Initialized{
		Protocol: api.Protocol, Build: c.host.options.Build, PID: os.Getpid(), Notices: append(c.host.notices(), c.shortfallNotices()...),
		Replace:         c.peer.shortfall != "" && c.host.onDemand(),
		MaxMessageBytes: c.limits.MessageBytes, MaxJSONDepth: c.limits.JSONDepth,
	}, nil
}

func (c *client) subscribe(*server.Call, api.Empty) (api.Empty, error) {
	c.host.subscribers.add(c.conn)
	return api.Empty{}, nil
}

// stop decides before it answers, and the answer is still delivered: closing a
// connection waits for the call in progress.
func (c *client) stop(_ *server.Call, p api.StopParams) (api.Empty, error) {
	alone := func() bool {
		for _, pid := range c.host.conns {
			if pid != c.pid {
				return false
			}
		}
		return true
	}
	if !c.host.stopIf(func() bool { return !p.IfIdle || alone() && !c.host.busy() }) {
		return api.Empty{}, api.Errorf(api.CodeBusy, "the daemon has an open turn, queued input, a background process or another client")
	}
	return api.Empty{}, nil
}

func (c *client) close() {
	c.host.subscribers.remove(c.conn)
	c.attachments.close()
}
