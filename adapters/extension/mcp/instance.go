package mcp

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// Extension gives a session the tools and prompts of some servers, in the order of defs.
// The servers start, all at once, when the tools or the prompts are first asked for.
func (p *Pool) Extension(defs []Definition) hook.Extension {
	return func(s hook.Session) hook.Instance {
		in := &instance{pool: p, session: s, defs: defs, reported: make([][]string, len(defs))}
		return hook.Instance{
			Tools:        func(ctx context.Context) []tool.Tool { return in.currentOffer(ctx).tools },
			Commands:     func(ctx context.Context) []hook.Command { return in.currentOffer(ctx).commands },
			Instructions: in.instructions,
			Close:        func(hook.Closing) { in.close() },
		}
	}
}

// instance is the servers of one session.
type instance struct {
	pool    *Pool
	session hook.Session
	defs    []Definition

	mu  sync.Mutex
	env *sessionEnv
	// These three lists have one item for each definition.
	servers  []*server
	catalogs []*catalog // what offer was made from
	reported [][]string // the problems that the user was last told of
	offer    offer
	// waited says that the session has waited for the first start of these servers.
	waited bool
	closed bool
}

// offer is what a session's servers add to that session.
type offer struct {
	tools        []tool.Tool
	commands     []hook.Command
	instructions string
}

func (in *instance) instructions() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.offer.instructions
}

// currentOffer starts the servers that are down, waits a bounded time for their catalogs,
// and reports their problems.
func (in *instance) currentOffer(ctx context.Context) offer {
	servers, waited := in.acquireServers(in.session.Facts())
	conns := make([]*connection, len(servers))
	for i, s := range servers {
		conns[i], _ = s.start() // A failure shows in the server's status.
	}
	for i, s := range servers {
		if conns[i] == nil {
			continue
		}
		if !waited {
			s.waitForFirstStart(ctx, conns[i])
		}
		s.waitForRefresh(ctx, conns[i])
	}
	offer, news := in.update(ctx.Err() == nil)
	for _, d := range news {
		in.session.Report(d)
	}
	return offer
}

// acquireServers returns the servers that fit the session's environment now, and whether
// the session has waited for their first start.
func (in *instance) acquireServers(facts hook.Facts) (servers []*server, waited bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed || (in.env != nil && in.env.matches(facts)) {
		return in.servers, in.waited
	}
	in.env = newSessionEnv(in.session.Workspace, facts)
	for _, d := range in.defs {
		servers = append(servers, in.pool.acquire(in.env.launch(d)))
	}
	if !slices.Equal(servers, in.servers) {
		in.catalogs = nil
		in.waited = false
	}
	in.replaceServersLocked(servers)
	return in.servers, in.waited
}

func (in *instance) replaceServersLocked(servers []*server) {
	for _, s := range in.servers {
		in.pool.release(s)
	}
	in.servers = servers
}

func (in *instance) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.replaceServersLocked(nil)
}

// update returns the offer, and the diagnostics that the user has not been given yet.
// waited says that the caller's wait for the servers was not cut short.
func (in *instance) update(waited bool) (offer, []api.Diagnostic) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if waited {
		in.waited = true
	}
	var news []api.Diagnostic
	catalogs := make([]*catalog, len(in.servers))
	for i, s := range in.servers {
		status := s.status()
		catalogs[i] = status.catalog
		problems := status.problems()
		if in.waited && !slices.Equal(problems, in.reported[i]) {
			news = append(news, diagnostics(in.defs[i], in.reported[i], problems)...)
			in.reported[i] = problems
		}
	}
	if !slices.Equal(catalogs, in.catalogs) {
		in.catalogs = catalogs
		in.offer = newOffer(in.session, in.servers, catalogs)
	}
	return in.offer, news
}

// diagnostics takes a server's old problems back and reports its new problems. The source
// is the server, and not its file, so that the problems of the file's other servers stay.
func diagnostics(d Definition, old, problems []string) []api.Diagnostic {
	var all []api.Diagnostic
	if len(old) > 0 {
		// A diagnostic without a message takes back the earlier ones of its source.
		all = append(all, api.Diagnostic{Kind: api.KindServer, Source: d.title()})
	}
	for _, problem := range problems {
		all = append(all, api.Diagnostic{Kind: api.KindServer, Source: d.title(), Message: d.title() + " (" + d.Source + "): " + problem})
	}
	return all
}

func newOffer(session hook.Session, servers []*server, catalogs []*catalog) offer {
	var tools []tool.Tool
	var commands []hook.Command
	var instructions []string
	var withResources []*server
	for i, s := range servers {
		c := catalogs[i]
		if c == nil {
			continue
		}
		for _, t := range c.tools {
			tools = append(tools, s.tool(session, t))
		}
		for _, p := range c.prompts {
			commands = append(commands, s.command(p))
		}
		if c.instructions != "" {
			instructions = append(instructions, "The MCP server "+s.Name+" says this about using its tools:\n"+c.instructions)
		}
		if c.hasResources {
			withResources = append(withResources, s)
		}
	}
	if len(withResources) > 0 {
		resources := resourceTools{session, withResources}
		tools = append(tools, resources.listTool(), resources.readTool())
	}
	return offer{
		tools:        slices.Clip(tools),
		commands:     slices.Clip(commands),
		instructions: cutInstructions(strings.Join(instructions, "\n\n"), maxAllInstructions),
	}
}
