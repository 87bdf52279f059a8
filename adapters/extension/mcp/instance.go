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

// Extension gives a session the tools and prompts of some servers, in that order.
// They start, all at once, when either is first asked for.
func (p *Pool) Extension(defs []Definition) hook.Extension {
	return func(s hook.Session) hook.Instance {
		in := &instance{pool: p, session: s, defs: defs}
		return hook.Instance{
			Tools:        func(ctx context.Context) []tool.Tool { return in.current(ctx).tools },
			Commands:     func(ctx context.Context) []hook.Command { return in.current(ctx).commands },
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

	mu       sync.Mutex
	setting  *setting
	servers  []*server  // one for each definition, as are catalogs and reported
	catalogs []*catalog // what offer was made from
	reported [][]string
	offer    offer
	waited   bool // for the first start of these servers
	closed   bool
}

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

func (in *instance) current(ctx context.Context) offer {
	servers, first := in.bind(in.session.Facts())
	links := make([]*link, len(servers))
	for i, s := range servers {
		links[i], _ = s.start() // a failure is part of its condition
	}
	for i, s := range servers {
		if links[i] != nil {
			s.settle(ctx, links[i], first)
		}
	}
	offer, news := in.update(ctx.Err() == nil)
	for _, d := range news {
		in.session.Report(d)
	}
	return offer
}

// bind takes the servers that fit the session now.
func (in *instance) bind(facts hook.Facts) (servers []*server, first bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.closed && (in.setting == nil || !in.setting.holds(facts)) {
		in.setting = newSetting(in.session.Workspace, facts)
		for _, d := range in.defs {
			servers = append(servers, in.pool.acquire(in.setting.launch(d)))
		}
		if !slices.Equal(servers, in.servers) {
			in.catalogs, in.waited = nil, false
		}
		in.replace(servers)
	}
	return in.servers, !in.waited
}

func (in *instance) replace(servers []*server) {
	for _, s := range in.servers {
		in.pool.release(s)
	}
	in.servers = servers
}

func (in *instance) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.replace(nil)
}

// update returns the offer, and what the user has not been told yet.
func (in *instance) update(waited bool) (_ offer, news []api.Diagnostic) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.waited = in.waited || waited; in.reported == nil {
		in.reported = make([][]string, len(in.defs))
	}
	catalogs := make([]*catalog, len(in.servers))
	for i, s := range in.servers {
		now := s.condition()
		if catalogs[i] = now.catalog; in.waited && !slices.Equal(now.problems(), in.reported[i]) {
			news = append(news, in.report(i, now.problems())...)
		}
	}
	if !slices.Equal(catalogs, in.catalogs) {
		in.catalogs, in.offer = catalogs, newOffer(in.session, in.servers, catalogs)
	}
	return in.offer, news
}

// report uses the server as the source, and not its file, so that taking one
// server's faults back leaves the others'.
func (in *instance) report(i int, problems []string) (news []api.Diagnostic) {
	d := in.defs[i]
	if len(in.reported[i]) > 0 {
		news = append(news, api.Diagnostic{Kind: api.KindServer, Source: d.title()})
	}
	for _, problem := range problems {
		news = append(news, api.Diagnostic{Kind: api.KindServer, Source: d.title(), Message: d.title() + " (" + d.Source + "): " + problem})
	}
	in.reported[i] = problems
	return news
}

func (c condition) problems() []string {
	switch {
	case c.failure != nil:
		return []string{c.failure.Error()}
	case c.catalog != nil:
		return c.catalog.warnings
	case c.starting:
		return []string{"it has not answered yet; its tools are added when it does"}
	}
	return nil
}

func newOffer(session hook.Session, servers []*server, catalogs []*catalog) (o offer) {
	var withResources []*server
	var instructions []string
	for i, s := range servers {
		if catalogs[i] == nil {
			continue
		}
		for _, t := range catalogs[i].tools {
			o.tools = append(o.tools, s.tool(session, t))
		}
		for _, p := range catalogs[i].prompts {
			o.commands = append(o.commands, s.command(p))
		}
		if said := catalogs[i].instructions; said != "" {
			instructions = append(instructions, "The MCP server "+s.Name+" says this about using its tools:\n"+said)
		}
		if catalogs[i].resources {
			withResources = append(withResources, s)
		}
	}
	if len(withResources) > 0 {
		library := resources{session, withResources}
		o.tools = append(o.tools, library.listTool(), library.readTool())
	}
	return offer{slices.Clip(o.tools), slices.Clip(o.commands), shorten(strings.Join(instructions, "\n\n"), maxAllInstructions)}
}
