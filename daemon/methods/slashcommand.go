package methods

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/command"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// immediateCommand is a slash command that answers at once, with its arguments.
type immediateCommand struct {
	command.Command
	// typedName may be an alias.
	typedName, arguments string
	secrets              tool.Secrets
}

// findImmediate returns the command in a prompt if it answers at once, else nil. With broken
// settings it finds luc's own, since /doctor and /config are then needed most.
func findImmediate(resolver *resolve.Resolver, client session.ClientEnv, s api.Session, p api.StartParams) *immediateCommand {
	name, arguments := command.Split(api.Input{Text: p.Prompt})
	if name == "" {
		return nil
	}
	immediate := &immediateCommand{typedName: name, arguments: arguments}
	var assets *asset.Registry
	if resolved, err := resolver.Resolve(client, s, p.TurnOptions); err == nil {
		assets = resolved.Assets.Registry
		immediate.secrets = resolved.Secrets
	} else {
		assets = &asset.Registry{Assets: command.Assets()}
		immediate.secrets = resolver.Secrets(client, s, p.TurnOptions)
	}
	found, err := command.Find(assets, name)
	if err != nil || found.Run == nil {
		return nil
	}
	immediate.Command = found.Command
	return immediate
}

// run runs the command, unless this is a repeated request, and records it as a turn.
func (c *immediateCommand) run(call Call, s *session.Session, p api.StartParams) (api.TurnRef, error) {
	turnID, err := s.Turns.Known(p.IdempotencyKey)
	if err != nil || turnID != "" {
		return api.TurnRef{TurnID: turnID}, err
	}
	if p.Data != "" {
		return api.TurnRef{}, command.TakesNoInput(c.typedName)
	}
	s.Conceal(c.secrets)
	result, err := c.Run(commandContext(call, s, p), c.arguments)
	if err != nil {
		return api.TurnRef{}, err
	}
	turn := api.TurnRef{TurnID: result.TurnID, Wish: result.Wish}
	if turn.TurnID == "" {
		turn.TurnID, err = s.Turns.RecordCommand(p.IdempotencyKey, p.Prompt, result.Text, result.Failure)
	}
	return turn, err
}

func commandContext(call Call, s *session.Session, p api.StartParams) command.Context {
	summary := s.Summary()
	router := call.Connection.RouterFor(call.Client)
	return command.Context{
		Session:  summary,
		Delivery: p.Delivery,
		Options:  p.TurnOptions,
		Call: func(method string, params any) (any, error) {
			raw, err := api.Encode(params)
			if err != nil {
				return nil, err
			}
			differsIfRepeated := slices.Contains([]string{api.SessionRewind.Name, api.SessionUndo.Name, api.SessionRedo.Name, api.SessionFork.Name}, method)
			if differsIfRepeated && p.IdempotencyKey != "" {
				if err := s.Record(api.CommandStarted{IdempotencyKey: p.IdempotencyKey}); err != nil {
					return nil, err
				}
			}
			return router[method](call.Call, raw)
		},
		Create: func(path string, data []byte) (string, error) {
			return createFile(call.Client, summary.Cwd, path, data)
		},
	}
}

// createFile is command.Context.Create.
func createFile(client session.ClientEnv, dir, path string, data []byte) (string, error) {
	path, err := disk.Resolve(dir, client.Getenv("HOME"), path)
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666&^client.Umask)
	if errors.Is(err, fs.ErrExist) {
		return "", api.Errorf(api.CodeInvalidParams, "%s exists; give another name", path)
	}
	if err != nil {
		return "", api.Errorf(api.CodeInvalidParams, "%v", err)
	}
	_, err = file.Write(data)
	return path, errors.Join(err, file.Close())
}
