package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/luc-harness/luc/adapters/extension/mcp/internal/schema"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
)

const (
	maxPages, maxItems = 1000, 5000
	maxDescription     = 8 << 10
	// maxInstructions is for one server, and maxAllInstructions for those of a session.
	maxInstructions, maxAllInstructions = 4 << 10, 16 << 10
	// relistWait is how long a round waits for lists that were said to have changed,
	// and relistPause keeps a server that says so all the time from using up a core.
	relistWait, relistPause = time.Second, 50 * time.Millisecond
)

// catalog is what a server offers, by name. It is replaced only if it differs.
type catalog struct {
	tools     []offeredTool
	prompts   []offeredPrompt
	resources bool
	warnings  []string
	// instructions are what the server says of how to use it.
	instructions string
}

type offeredTool struct {
	spec     api.ToolSpec
	name     string // the server's own
	readOnly bool
}

type offeredPrompt struct {
	command string
	*sdk.Prompt
}

// relisting lasts from a list_changed until the catalog is up to date.
type relisting struct {
	done     chan struct{}
	patience time.Time
}

func (s *server) listsChanged(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.relisting == nil {
		l.relisting = &relisting{make(chan struct{}), time.Now().Add(relistWait)}
	}
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// follow keeps the catalog up to date for as long as the link lasts.
func (s *server) follow(l *link) {
	for {
		select {
		case <-l.changed:
		case <-l.alive.Done():
			return
		}
		ctx, cancel := context.WithTimeout(l.alive, startLimit)
		_ = rescue.Run(func() error { return s.relist(ctx, l, l.session) }) // the old lists are better than none
		cancel()
		s.mu.Lock()
		if len(l.changed) == 0 {
			close(l.relisting.done)
			l.relisting = nil
		}
		s.mu.Unlock()
		await(l.alive, nil, time.Now().Add(relistPause))
	}
}

func (s *server) relist(ctx context.Context, l *link, session *sdk.ClientSession) error {
	offers := cmp.Or(session.InitializeResult().Capabilities, &sdk.ServerCapabilities{})
	c := &catalog{resources: offers.Resources != nil}
	c.instructions = shorten(s.secrets.Redact(strings.TrimSpace(session.InitializeResult().Instructions)), maxInstructions)
	if offers.Tools != nil {
		tools, err := pages(func(cursor string) ([]*sdk.Tool, string, error) {
			page, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Tools, page.NextCursor, nil
		})
		if err != nil {
			return err
		}
		tools = slices.DeleteFunc(tools, func(t *sdk.Tool) bool { return slices.Contains(s.Denied, t.Name) })
		c.addTools(s.prefix(), tools)
	}
	if offers.Prompts != nil {
		prompts, err := pages(func(cursor string) ([]*sdk.Prompt, string, error) {
			page, err := session.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Prompts, page.NextCursor, nil
		})
		if c.addPrompts(s.prefix(), prompts); err != nil {
			c.warnings = append(c.warnings, "its prompts are left out: "+s.explain(err).Error())
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() == nil && s.link == l && !reflect.DeepEqual(c, s.catalog) {
		s.catalog = c
	}
	return ctx.Err()
}

// shorten cuts a text to a limit, and says so.
func shorten(whole string, limit int) string {
	if len(whole) <= limit {
		return whole
	}
	return string(text.Prefix([]byte(whole), limit)) + "\n[the rest is cut]"
}

// pages follows nextCursor. A server that lacks the method has an empty list.
func pages[T any](fetch func(cursor string) ([]*T, string, error)) (all []*T, err error) {
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true // the empty one ends the list, as does one that comes again
		var page []*T
		page, cursor, err = fetch(cursor)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			break
		} else if err != nil {
			return nil, err
		}
		if all = append(all, page...); len(all) > maxItems || len(seen) > maxPages {
			return nil, fmt.Errorf("its list is over the limit of %d entries or %d pages", maxItems, maxPages)
		}
	}
	return slices.DeleteFunc(all, func(item *T) bool { return item == nil }), nil
}

// byName sorts a list, keeps the first of each name, and returns the full names.
func byName[T any](prefix string, items []T, name func(T) string) ([]T, map[string]string) {
	items = slices.DeleteFunc(items, func(item T) bool { return name(item) == "" })
	slices.SortStableFunc(items, func(a, b T) int { return strings.Compare(name(a), name(b)) })
	items = slices.CompactFunc(items, func(a, b T) bool { return name(a) == name(b) })
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return items, qualify(prefix, names)
}

func (c *catalog) addTools(prefix string, tools []*sdk.Tool) {
	tools, full := byName(prefix, tools, func(t *sdk.Tool) string { return t.Name })
	for _, t := range tools {
		input, err := schema.Adapt(restoreNumbers(t.InputSchema))
		if err != nil {
			c.warnings = append(c.warnings, fmt.Sprintf("its tool %.80q is left out: %.300v", t.Name, err))
			continue
		}
		description := string(text.Prefix([]byte(cmp.Or(t.Description, t.Title, t.Name)), maxDescription))
		c.tools = append(c.tools, offeredTool{api.ToolSpec{Name: full[t.Name], Description: description, InputSchema: input}, t.Name, t.Annotations != nil && t.Annotations.ReadOnlyHint})
	}
}

func (c *catalog) addPrompts(prefix string, prompts []*sdk.Prompt) {
	prompts, full := byName(prefix, prompts, func(p *sdk.Prompt) string { return p.Name })
	for _, p := range prompts {
		own := *p // the SDK may have cached it
		own.Arguments = slices.DeleteFunc(slices.Clone(p.Arguments), func(a *sdk.PromptArgument) bool { return a == nil })
		c.prompts = append(c.prompts, offeredPrompt{full[p.Name], &own})
	}
}
