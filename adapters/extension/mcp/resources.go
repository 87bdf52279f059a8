package mcp

import (
	"context"
	"encoding/json"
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

// resources is the tools for the servers of a session that offer any.
type resources struct {
	session hook.Session
	servers []*server
}

type resourceInput struct {
	Server string `json:"server"`
	URI    string `json:"uri"`
}

func (r resources) listTool() tool.Tool {
	return tool.New(api.ToolSpec{
		Name:        "ListMcpResources",
		Description: "Lists the resources and URI templates of MCP servers. These have some: " + names(r.servers) + ".",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"server":{"type":"string","description":"Default: all of them."}}}`),
	}, func(_ *tool.Env, in resourceInput) (tool.Call, error) {
		servers := r.servers
		if in.Server != "" {
			s, err := r.named(in.Server)
			if err != nil {
				return tool.Call{}, err
			}
			servers = []*server{s}
		}
		return tool.Call{Effects: looksAt(servers...), Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) { return r.list(ctx, servers) }}, nil
	})
}

func (r resources) readTool() tool.Tool {
	return tool.New(api.ToolSpec{
		Name:        "ReadMcpResource",
		Description: "Reads a resource of an MCP server, by a URI from ListMcpResources or from a tool's result.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"server":{"type":"string"},"uri":{"type":"string"}},"required":["server","uri"]}`),
	}, func(env *tool.Env, in resourceInput) (tool.Call, error) {
		s, err := r.named(in.Server)
		if err != nil {
			return tool.Call{}, err
		}
		return tool.Call{Effects: looksAt(s), Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			reply, err := request(ctx, s, r.session, func(ctx context.Context, c *sdk.ClientSession) (*sdk.ReadResourceResult, error) {
				return c.ReadResource(ctx, &sdk.ReadResourceParams{URI: in.URI})
			})
			if err != nil {
				return tool.Result{}, err
			}
			out := rendering{blobs: env.Blobs}
			for _, contents := range reply.Contents {
				out.resource(contents)
			}
			return out.result(), nil
		}}, nil
	})
}

// named also takes a server as it is spelled in its tools' names.
func (r resources) named(name string) (*server, error) {
	for _, s := range r.servers {
		if s.Name == name || s.prefix() == "mcp__"+name+"__" {
			return s, nil
		}
	}
	return nil, fmt.Errorf("no MCP server %.80q offers resources; these do: %s", name, names(r.servers))
}

// list fails only if every server does.
func (r resources) list(ctx context.Context, servers []*server) (tool.Result, error) {
	sections, failures := make([]string, len(servers)), make([]error, len(servers))
	var wg sync.WaitGroup
	for i, s := range servers {
		wg.Go(func() {
			defer rescue.To(func(err error) { failures[i], sections[i] = err, "Server "+s.Name+": "+err.Error() })
			var lines []string
			if lines, failures[i] = request(ctx, s, r.session, listResources); failures[i] != nil {
				lines = []string{failures[i].Error()}
			} else if len(lines) == 0 {
				lines = []string{"(none)"}
			}
			sections[i] = "Server " + s.Name + ":\n" + strings.Join(lines, "\n")
		})
	}
	if wg.Wait(); !slices.Contains(failures, nil) {
		return tool.Result{}, errors.Join(failures...)
	}
	return tool.Result{Text: strings.Join(sections, "\n\n")}, nil
}

func listResources(ctx context.Context, c *sdk.ClientSession) (lines []string, err error) {
	plain, err := pages(func(cursor string) ([]*sdk.Resource, string, error) {
		page, err := c.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Resources, page.NextCursor, nil
	})
	if err != nil {
		return nil, err
	}
	for _, r := range plain {
		lines = append(lines, describeResource(r.URI, r.Name, r.MIMEType, r.Description))
	}
	templates, err := pages(func(cursor string) ([]*sdk.ResourceTemplate, string, error) {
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

func looksAt(servers ...*server) tool.Effects {
	if len(servers) == 1 {
		return tool.Effects{Foreign: servers[0].title(), OnlyLooks: true}
	}
	return tool.Effects{Foreign: "the MCP servers " + names(servers), OnlyLooks: true}
}

func names(servers []*server) string {
	all := make([]string, len(servers))
	for i, s := range servers {
		all[i] = s.Name
	}
	return strings.Join(all, ", ")
}
