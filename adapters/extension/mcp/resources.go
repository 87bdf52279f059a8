package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// resourceTools makes ListMcpResources and ReadMcpResource for those servers of a session that offer resources.
type resourceTools struct {
	session hook.Session
	servers []*server
}

type listResourcesInput struct {
	Server string `json:"server,omitempty" jsonschema:"Default: all of them."`
}

type readResourceInput struct {
	Server string `json:"server"`
	URI    string `json:"uri"`
}

func (r resourceTools) listTool() tool.Tool {
	spec := api.ToolSpec{
		Name:        "ListMcpResources",
		Description: "Lists the resources and URI templates of MCP servers. These have some: " + serverNames(r.servers) + ".",
	}
	return tool.New(spec, func(_ *tool.Env, in listResourcesInput) (tool.Call, error) {
		servers := r.servers
		if in.Server != "" {
			s, err := r.find(in.Server)
			if err != nil {
				return tool.Call{}, err
			}
			servers = []*server{s}
		}
		run := func(ctx context.Context, _ io.Writer) (tool.Result, error) { return r.list(ctx, servers) }
		return tool.Call{Effects: readEffects(servers...), Run: run}, nil
	})
}

func (r resourceTools) readTool() tool.Tool {
	spec := api.ToolSpec{
		Name:        "ReadMcpResource",
		Description: "Reads a resource of an MCP server, by a URI from ListMcpResources or from a tool's result.",
	}
	return tool.New(spec, func(env *tool.Env, in readResourceInput) (tool.Call, error) {
		s, err := r.find(in.Server)
		if err != nil {
			return tool.Call{}, err
		}
		return tool.Call{Effects: readEffects(s), Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			reply, err := request(ctx, s, r.session, func(ctx context.Context, c *sdk.ClientSession) (*sdk.ReadResourceResult, error) {
				return c.ReadResource(ctx, &sdk.ReadResourceParams{URI: in.URI})
			})
			if err != nil {
				return tool.Result{}, err
			}
			out := resultBuilder{blobs: env.Blobs}
			for _, contents := range reply.Contents {
				out.addResource(contents)
			}
			return out.result(), nil
		}}, nil
	})
}

// find returns a server by its name, which may also be spelled as in the names of its tools.
func (r resourceTools) find(name string) (*server, error) {
	for _, s := range r.servers {
		if s.Name == name || s.prefix() == "mcp__"+name+"__" {
			return s, nil
		}
	}
	return nil, fmt.Errorf("no MCP server %.80q offers resources; these do: %s", name, serverNames(r.servers))
}

// list asks the servers side by side. It fails only if every server fails.
func (r resourceTools) list(ctx context.Context, servers []*server) (tool.Result, error) {
	lists := make([][]string, len(servers))
	failures := make([]error, len(servers))
	var wg sync.WaitGroup
	for i, s := range servers {
		wg.Go(func() {
			defer rescue.To(func(err error) { failures[i] = err })
			lists[i], failures[i] = request(ctx, s, r.session, listResources)
		})
	}
	wg.Wait()
	if !slices.Contains(failures, nil) {
		return tool.Result{}, errors.Join(failures...)
	}
	sections := make([]string, len(servers))
	for i, s := range servers {
		body := strings.Join(lists[i], "\n")
		if failures[i] != nil {
			body = failures[i].Error()
		} else if len(lists[i]) == 0 {
			body = "(none)"
		}
		sections[i] = "Server " + s.Name + ":\n" + body
	}
	return tool.Result{Text: strings.Join(sections, "\n\n")}, nil
}

// listResources returns a line for each of a server's resources and templates.
func listResources(ctx context.Context, c *sdk.ClientSession) ([]string, error) {
	resources, err := allPages(func(cursor string) ([]*sdk.Resource, string, error) {
		page, err := c.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Resources, page.NextCursor, nil
	})
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, r := range resources {
		lines = append(lines, describeResource(r.URI, r.Name, r.MIMEType, r.Description))
	}
	templates, err := allPages(func(cursor string) ([]*sdk.ResourceTemplate, string, error) {
		page, err := c.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.ResourceTemplates, page.NextCursor, nil
	})
	for _, t := range templates {
		lines = append(lines, "template "+describeResource(t.URITemplate, t.Name, t.MIMEType, t.Description))
	}
	return lines, err
}

func readEffects(servers ...*server) tool.Effects {
	if len(servers) == 1 {
		return tool.Effects{ServedBy: servers[0].title(), ClaimsReadOnly: true}
	}
	return tool.Effects{ServedBy: "the MCP servers " + serverNames(servers), ClaimsReadOnly: true}
}

func serverNames(servers []*server) string {
	all := make([]string, len(servers))
	for i, s := range servers {
		all[i] = s.Name
	}
	return strings.Join(all, ", ")
}
