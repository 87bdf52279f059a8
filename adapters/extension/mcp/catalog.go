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
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

const (
	// maxPages and maxItems bound one list of a server.
	maxPages       = 1000
	maxItems       = 5000
	maxDescription = 8 << 10
	// maxInstructions bounds the instructions of one server, and maxAllInstructions those of a session.
	maxInstructions    = 4 << 10
	maxAllInstructions = 16 << 10
	// refreshWait is how long a round waits for lists that the server has said have changed.
	refreshWait = time.Second
	// refreshPause keeps a server that announces changes all the time from using up a core.
	refreshPause = 50 * time.Millisecond
)

// catalog is what a server offers, sorted by name. It is never changed, and it is replaced
// only by a catalog that differs, so sessions can compare pointers.
type catalog struct {
	tools        []offeredTool
	prompts      []offeredPrompt
	hasResources bool
	warnings     []string
	// instructions are what the server says of how to use it.
	instructions string
}

type offeredTool struct {
	spec     api.ToolSpec
	name     string // the server's own name for the tool
	readOnly bool
}

type offeredPrompt struct {
	command string
	*sdk.Prompt
}

// refresh lasts from a server's list_changed notification until the catalog is up to date.
type refresh struct {
	done      chan struct{}
	waitUntil time.Time
}

// requestRefresh has keepCatalogFresh read the catalog again.
func (s *server) requestRefresh(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.refresh == nil {
		c.refresh = &refresh{done: make(chan struct{}), waitUntil: time.Now().Add(refreshWait)}
	}
	select {
	case c.listsChanged <- struct{}{}:
	default:
	}
}

// keepCatalogFresh reads the catalog again after each change, for as long as the connection lasts.
func (s *server) keepCatalogFresh(c *connection) {
	for {
		select {
		case <-c.listsChanged:
		case <-c.alive.Done():
			return
		}
		ctx, cancel := context.WithTimeout(c.alive, startLimit)
		// After an error the old catalog stays, which is better than none.
		_ = rescue.Run(func() error { return s.readCatalog(ctx, c, c.session) })
		cancel()
		s.mu.Lock()
		if len(c.listsChanged) == 0 {
			close(c.refresh.done)
			c.refresh = nil
		}
		s.mu.Unlock()
		waitFor(c.alive, nil, time.Now().Add(refreshPause))
	}
}

// readCatalog lists the server's tools and prompts, and stores them as its catalog.
func (s *server) readCatalog(ctx context.Context, conn *connection, session *sdk.ClientSession) error {
	handshake := session.InitializeResult()
	capabilities := cmp.Or(handshake.Capabilities, &sdk.ServerCapabilities{})
	instructions := s.secrets.Redact(strings.TrimSpace(handshake.Instructions))
	c := &catalog{hasResources: capabilities.Resources != nil, instructions: cutInstructions(instructions, maxInstructions)}
	if capabilities.Tools != nil {
		tools, err := allPages(func(cursor string) ([]*sdk.Tool, string, error) {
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
	if capabilities.Prompts != nil {
		prompts, err := allPages(func(cursor string) ([]*sdk.Prompt, string, error) {
			page, err := session.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Prompts, page.NextCursor, nil
		})
		if err != nil {
			c.warnings = append(c.warnings, "its prompts are left out: "+s.publicError(err).Error())
		}
		c.addPrompts(s.prefix(), prompts)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() == nil && s.conn == conn && !reflect.DeepEqual(c, s.catalog) {
		s.catalog = c
	}
	return ctx.Err()
}

// cutInstructions cuts a text to maxBytes, and says so.
func cutInstructions(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return render.Prefix(text, maxBytes) + "\n[the rest is cut]"
}

// allPages returns the items of every page of a list. The list ends at an empty cursor, or
// at a cursor that comes again. A server that lacks the method has an empty list.
func allPages[T any](fetch func(cursor string) (items []*T, next string, err error)) ([]*T, error) {
	var all []*T
	seen := map[string]bool{}
	cursor := ""
	for !seen[cursor] {
		seen[cursor] = true
		items, next, err := fetch(cursor)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			break
		}
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if len(all) > maxItems || len(seen) > maxPages {
			return nil, fmt.Errorf("its list is over the limit of %d entries or %d pages", maxItems, maxPages)
		}
		cursor = next
	}
	return slices.DeleteFunc(all, func(item *T) bool { return item == nil }), nil
}

// sortAndQualify sorts items by name, and keeps the first item of each name. It also
// returns the full name, with the prefix, for each of the server's own names.
func sortAndQualify[T any](prefix string, items []T, name func(T) string) ([]T, map[string]string) {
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
	tools, fullNames := sortAndQualify(prefix, tools, func(t *sdk.Tool) string { return t.Name })
	for _, t := range tools {
		input, err := schema.Adapt(restoreNumbers(t.InputSchema))
		if err != nil {
			c.warnings = append(c.warnings, fmt.Sprintf("its tool %.80q is left out: %.300v", t.Name, err))
			continue
		}
		description := render.Prefix(cmp.Or(t.Description, t.Title, t.Name), maxDescription)
		c.tools = append(c.tools, offeredTool{
			spec:     api.ToolSpec{Name: fullNames[t.Name], Description: description, InputSchema: input},
			name:     t.Name,
			readOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint,
		})
	}
}

func (c *catalog) addPrompts(prefix string, prompts []*sdk.Prompt) {
	prompts, fullNames := sortAndQualify(prefix, prompts, func(p *sdk.Prompt) string { return p.Name })
	for _, p := range prompts {
		own := *p // The SDK may have cached p, so it must not be changed.
		own.Arguments = slices.DeleteFunc(slices.Clone(p.Arguments), func(a *sdk.PromptArgument) bool { return a == nil })
		c.prompts = append(c.prompts, offeredPrompt{command: fullNames[p.Name], Prompt: &own})
	}
}
