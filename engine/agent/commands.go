package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/command"
	"github.com/luc-harness/luc/engine/hook"
)

// commandFor returns what runs an input that is a command or an action, or nil if the
// input is a message.
func (s *stepper) commandFor(ctx context.Context, in api.Input) func(context.Context) (hook.Expansion, error) {
	if action := in.Action; action != nil {
		return func(ctx context.Context) (hook.Expansion, error) {
			finished, err := s.current.Pipeline.Invoke(ctx, s.turn, action.ID, action.ToolName, action.Arguments, false)
			text, _ := api.Encode(finished) // it was stored just so
			return hook.Expansion{Output: string(text)}, err
		}
	}
	name, arguments := command.Split(in)
	if name == "" {
		return nil
	}
	instances := s.lease.Runtime.Instances()
	found, err := command.Find(s.config.Assets, name)
	if err != nil {
		offered := instances.Commands(ctx)
		i := slices.IndexFunc(offered, func(c hook.Command) bool { return c.Name == name })
		if i < 0 {
			return nil
		}
		found.Expand = offered[i].Run
	}
	return func(ctx context.Context) (hook.Expansion, error) {
		switch {
		case found.Expand != nil:
			expansion, err := found.Expand(ctx, instances.Session, arguments)
			s.switchModel(expansion.Model)
			return expansion, err
		case found.RunInTurn == nil:
			return hook.Expansion{}, fmt.Errorf("only a client can run /%s", name)
		case in.Data != "":
			return hook.Expansion{}, command.TakesNoInput(name)
		}
		compact := func(ctx context.Context, instructions string) (string, error) {
			return s.compactor.Now(ctx, s.turn, s.current.Model, instructions)
		}
		return found.RunInTurn(ctx, command.Turn{
			Turn:     s.turn,
			Pipeline: s.current.Pipeline,
			Compact:  compact,
			Reload:   s.config.Reload,
		}, arguments)
	}
}

// switchModel goes on with the model that a command names, if it can be used.
func (s *stepper) switchModel(name string) {
	choice, ok := s.planned.builder.otherModel(s.config, s.session.ID, name, s.models.current().Route.Model)
	if ok && s.planned.checkUsable(choice) == nil {
		s.models.switchTo(choice)
	}
}
