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

// clientCapabilities tells a server what luc understands.
const clientCapabilities = `{
	"general": {"positionEncodings": ["utf-16"]},
	"workspace": {"configuration": true, "workspaceFolders": true, "symbol": {}, "didChangeWatchedFiles": {"dynamicRegistration": true}},
	"textDocument": {
		"synchronization": {"didSave": true},
		"definition": {"linkSupport": true},
		"references": {},
		"hover": {"contentFormat": ["plaintext", "markdown"]},
		"documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
		"publishDiagnostics": {"versionSupport": true},
		"diagnostic": {"dynamicRegistration": true}
	}
}`

// client is luc's side of one run of a server.
type client struct {
	*conn
	definition
	launch *launch
	inbox  *inbox
	// ready is closed once the initialization is over, and capabilities is set.
	ready        chan struct{}
	capabilities gjson.Result
	// hasLoaded gets a value when the server logs a line that matches loadedLine.
	loadedLine *regexp.Regexp
	hasLoaded  chan struct{}

	// The server's lock guards these fields.
	files     fileScan    // the workspace as the server was last told of it
	documents []*document // the open files, the last used first
	recent    []string    // the files that were last asked about, the latest first
	version   int         // the last version that any document was given
}

// startClient starts a server, and initializes it in the background. files is the
// workspace as it was before the start.
func startClient(p *Pool, d definition, l *launch, files fileScan) (*client, error) {
	c := &client{definition: d, launch: l, files: files, inbox: newInbox(), ready: make(chan struct{}), hasLoaded: make(chan struct{}, 1)}
	if d.loadedPattern != "" {
		c.loadedLine = regexp.MustCompile(d.loadedPattern)
	}
	conn, err := dial(p.processes, l.Command, &p.work, c.receive)
	if err != nil {
		return nil, err
	}
	c.conn = conn
	unwatch := context.AfterFunc(p.alive, c.close)
	context.AfterFunc(c.alive, func() { unwatch() })
	p.work.Go(func() { c.initialize(p.limits) })
	return c, nil
}

// initialize does the protocol's handshake, and ends the server if that fails.
func (c *client) initialize(limits limits) {
	defer close(c.ready)
	defer rescue.To(c.end)
	limit := max(limits.answer, c.launch.startupLimit)
	ctx, cancel := context.WithTimeoutCause(c.alive, limit, fmt.Errorf("it did not answer within %v of its start", limit))
	defer cancel()
	result, err := c.call(ctx, "initialize", object{
		"processId":             nil,
		"clientInfo":            object{"name": "luc"},
		"rootUri":               uriOf(c.launch.workspace),
		"workspaceFolders":      c.folders(),
		"initializationOptions": orEmpty(c.launch.options),
		"capabilities":          json.RawMessage(clientCapabilities),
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

// waitUntilReady waits for the initialization, and fails if the server has ended.
func (c *client) waitUntilReady(ctx context.Context) error {
	select {
	case <-c.ready:
		return c.lost()
	case <-ctx.Done():
		return context.Cause(ctx)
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
		c.inbox.publish(params)
	case "window/showMessage":
		c.inbox.showMessage(params)
	case "window/logMessage":
		if params.Get("type").Int() == severityError {
			line, _, _ := strings.Cut(params.Get("message").Str, "\n")
			c.inbox.lastLoggedError.Store(new(clip(line, maxMessageText)))
		}
		if c.loadedLine != nil && c.loadedLine.MatchString(params.Get("message").Str) {
			select {
			case c.hasLoaded <- struct{}{}:
			default:
			}
		}
	case "client/registerCapability":
		if params.Get(`registrations.#(method=="textDocument/diagnostic")`).Exists() {
			c.inbox.offersPull.Store(true)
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
		// These requests are acknowledged, and have no effect.
	default:
		return nil, false
	}
	return nil, true
}

// setting returns a section of the settings, named as in "python.analysis", or an empty object if there is none.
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
	commands := c.capabilities.Get("executeCommandProvider.commands").Array()
	return slices.ContainsFunc(commands, func(v gjson.Result) bool { return v.Str == name })
}

func (c *client) command(ctx context.Context, name string, arguments ...any) (gjson.Result, error) {
	return c.call(ctx, "workspace/executeCommand", object{"command": name, "arguments": arguments})
}
