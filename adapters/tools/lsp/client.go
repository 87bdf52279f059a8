package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/rescue"
)

// client is luc's side of one run of a server.
type client struct {
	*conn
	definition
	launch *launch
	// ready is closed once the server has been greeted, and capabilities is set.
	ready        chan struct{}
	capabilities gjson.Result
	// hasLoaded is told when the server logs a line that matches loadedLine.
	loadedLine *regexp.Regexp
	hasLoaded  chan struct{}
	board      *board

	// These belong to whoever is using the server.
	tree      tree
	documents []*document // the open ones, the last used first
	recent    []string    // the files that were presented last
	version   int
}

// startClient returns at once, and greets the server meanwhile. files are the
// workspace's as they were before the start.
func startClient(p *Pool, d definition, l *launch, files tree) (*client, error) {
	c := &client{definition: d, launch: l, tree: files, ready: make(chan struct{}), hasLoaded: make(chan struct{}, 1), board: newBoard()}
	if d.loaded != "" {
		c.loadedLine = regexp.MustCompile(d.loaded)
	}
	var err error
	if c.conn, err = dial(p.processes, l.Command, &p.work, c.receive); err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(p.alive, c.close)
	context.AfterFunc(c.alive, func() { unwatch() })
	p.work.Go(func() { c.greet(p.limits) })
	return c, nil
}

// greet opens the conversation, and ends the server if that fails.
func (c *client) greet(limits limits) {
	defer close(c.ready)
	defer rescue.To(c.end)
	limit := max(limits.answer, c.launch.startup)
	ctx, cancel := context.WithTimeoutCause(c.alive, limit, fmt.Errorf("it did not answer within %v of its start", limit))
	defer cancel()
	result, err := c.call(ctx, "initialize", object{
		"processId": nil, "clientInfo": object{"name": "luc"}, "rootUri": uriOf(c.launch.workspace), "workspaceFolders": c.folders(),
		"initializationOptions": orEmpty(c.launch.options),
		"capabilities": json.RawMessage(`{
			"general": {"positionEncodings": ["utf-16"]},
			"workspace": {"configuration": true, "workspaceFolders": true, "symbol": {}, "didChangeWatchedFiles": {"dynamicRegistration": true}},
			"textDocument": {
				"synchronization": {"didSave": true}, "definition": {"linkSupport": true}, "references": {},
				"hover": {"contentFormat": ["plaintext", "markdown"]}, "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
				"publishDiagnostics": {"versionSupport": true}, "diagnostic": {"dynamicRegistration": true}
			}}`),
	})
	if err != nil {
		c.end(err)
		return
	}
	c.capabilities = result.Get("capabilities")
	c.notify("initialized", object{})
	if c.plugin != nil && len(c.launch.settings) > 0 {
		c.notify("workspace/didChangeConfiguration", object{"settings": c.launch.settings})
	}
	if c.loadedLine != nil {
		select {
		case <-c.hasLoaded:
		case <-time.After(limits.loading):
		case <-ctx.Done():
		}
	}
}

func orEmpty(o object) object {
	if o == nil {
		return object{}
	}
	return o
}

func (c *client) folders() []object {
	return []object{{"uri": uriOf(c.launch.workspace), "name": filepath.Base(c.launch.workspace)}}
}

// receive is the connection's handler. It lets the server change nothing.
func (c *client) receive(method string, params gjson.Result) (any, bool) {
	switch method {
	case "textDocument/publishDiagnostics":
		c.board.post(params)
	case "window/showMessage":
		c.board.complain(params)
	case "window/logMessage":
		if params.Get("type").Int() == severityError {
			line, _, _ := strings.Cut(params.Get("message").Str, "\n")
			c.board.logged.Store(new(clip(line, maxMessageText)))
		}
		if c.loadedLine != nil && c.loadedLine.MatchString(params.Get("message").Str) {
			select {
			case c.hasLoaded <- struct{}{}:
			default:
			}
		}
	case "client/registerCapability":
		if params.Get(`registrations.#(method=="textDocument/diagnostic")`).Exists() {
			c.board.pulled.Store(true)
		}
	case "workspace/configuration":
		answers := []any{}
		for _, item := range params.Get("items").Array() {
			answers = append(answers, c.setting(item.Get("section").Str))
		}
		return answers, true
	case "workspace/workspaceFolders":
		return c.folders(), true
	case "client/unregisterCapability", "window/workDoneProgress/create", "window/showMessageRequest", "workspace/diagnostic/refresh":
	default:
		return nil, false
	}
	return nil, true
}

// setting returns a section of the settings, or an empty object if there is none.
func (c *client) setting(section string) any {
	var found any = orEmpty(c.launch.settings)
	for name := range strings.FieldsFuncSeq(section, func(r rune) bool { return r == '.' }) {
		members, _ := found.(object)
		found = members[name]
	}
	if found == nil {
		return object{}
	}
	return found
}

func (c *client) hasCommand(name string) bool {
	return slices.ContainsFunc(c.capabilities.Get("executeCommandProvider.commands").Array(), func(v gjson.Result) bool { return v.Str == name })
}

func (c *client) command(ctx context.Context, name string, arguments ...any) (gjson.Result, error) {
	return c.call(ctx, "workspace/executeCommand", object{"command": name, "arguments": arguments})
}
