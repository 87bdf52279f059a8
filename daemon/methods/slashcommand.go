package daemon

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/command"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

// start is turn/start. A command that needs no model is answered here, past the
// session's queue.
func (c *client) start(call *server.Call, p api.StartParams) (turn api.TurnRef, err error) {
	name, arguments := splitCommand(api.Input{Text: p.Prompt})
	if name == "" {
		return turnMethods{c.caller}.start(call, p)
	}
	err = c.caller.sessions.With(p.SessionID, func(s *session.Session) error {
		summary := s.Summary()
		t, termsErr := c.caller.terms(summary, p.TurnOptions, true)
		found, _ := t.immediate(name, termsErr == nil)
		if found.Run == nil {
			turn, err = turnMethods{c.caller}.start(call, p)
			return err
		}
		if turn.TurnID, err = s.Known(p.IdempotencyKey); err != nil || turn.TurnID != "" {
			return err
		}
		if p.Data != "" {
			return takesNoInput(name)
		}
		s.Conceal(t.secrets)
		result, err := found.Run(c.commandContext(call, s, p), arguments)
		if turn = (api.TurnRef{TurnID: result.TurnID, Wish: result.Wish}); err == nil && turn.TurnID == "" {
			turn.TurnID, err = s.Answered(p.IdempotencyKey, p.Prompt, result.Text, result.Failure)
		}
		return err
	})
	return turn, err
}

// immediate finds such a command. With broken settings it is luc's own, since
// /doctor and /config are then needed most.
func (t terms) immediate(name string, sound bool) (command.Command, bool) {
	assets := commandAssets()
	if sound {
		assets = t.assets.Assets
	}
	found, _ := asset.Find(assets, name, api.KindCommand)
	for _, c := range command.All() {
		if found.Layer == api.BuiltIn && c.Name == found.Name {
			return c, true
		}
	}
	return command.Command{}, false
}

func commandAssets() (assets []asset.Asset) {
	add := func(c api.Command) {
		assets = append(assets, asset.Asset{Asset: api.Asset{Kind: api.KindCommand, Name: c.Name, Description: c.Description, Layer: api.BuiltIn}, Content: asset.Content{Command: &hook.Command{Command: c}}})
	}
	for _, c := range command.All() {
		add(c.Command)
	}
	for _, c := range turnCommands() {
		add(c.Command)
	}
	return assets
}

// commandContext serves a command through a router of its own, since any of its
// calls may let the connection go on to an initialize.
func (c *client) commandContext(call *server.Call, found *session.Session, p api.StartParams) command.Context {
	s := found.Summary()
	twin := *c
	twin.caller = new(*c.caller)
	router, own := twin.router(), twin.caller
	return command.Context{
		Session: s, Delivery: p.Delivery, Options: p.TurnOptions,
		Call: func(method string, params any) (any, error) {
			raw, err := api.Encode(params)
			if err != nil {
				return nil, err
			}
			if p.IdempotencyKey != "" && (method == api.SessionRewind.Name || method == api.SessionFork.Name) { // twice would differ from once
				if err := found.Record(api.CommandStarted{IdempotencyKey: p.IdempotencyKey}); err != nil {
					return nil, err
				}
			}
			return router[method](call, raw)
		},
		Create: func(path string, data []byte) (string, error) {
			path, err := disk.Resolve(s.Cwd, own.env["HOME"], path)
			if err != nil {
				return "", err
			}
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666&^own.umask)
			if errors.Is(err, fs.ErrExist) {
				return "", api.Errorf(api.CodeInvalidParams, "%s exists; give another name", path)
			}
			if err != nil {
				return "", api.Errorf(api.CodeInvalidParams, "%v", err)
			}
			_, err = file.Write(data)
			return path, errors.Join(err, file.Close())
		},
	}
}

// run is command/run.
func (c *client) run(call *server.Call, p api.RunParams) (turn api.TurnRef, err error) {
	s, err := c.caller.summaryOf(p.SessionID)
	if err != nil {
		return turn, err
	}
	name := strings.TrimPrefix(p.Name, "/")
	if t, err := c.caller.terms(s, p.TurnOptions, true); err == nil { // else start says what is wrong
		if known, _ := t.isCommand(api.Input{Text: "/" + name}); !known {
			_, err := t.findCommand(name)
			return turn, err
		}
	}
	return c.start(call, api.StartParams{SessionRef: p.SessionRef, Prompt: strings.TrimSpace("/" + name + " " + p.Arguments), Delivery: p.Delivery, TurnOptions: p.TurnOptions})
}
