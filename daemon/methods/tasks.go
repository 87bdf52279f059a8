package methods

import (
	"math"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
)

const maxTaskOutputBytes = 64 << 10

// Tasks shows and stops jobs and subagents.
type Tasks struct {
	Registry *session.Registry
	Jobs     *task.Jobs
}

// Route implements Group.
func (h *Tasks) Route(r Routes) {
	Handle(r, api.TaskList, h.list)
	Handle(r, api.TaskOutput, h.output)
	Handle(r, api.TaskStop, h.stop)
	Handle(r, api.TaskScreen, h.screen)
	Handle(r, api.TaskInput, h.input)
	Handle(r, api.TurnBackground, h.background)
}

func (h *Tasks) list(_ Call, p api.SessionRef) (api.Tasks, error) {
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Tasks, error) {
		tasks, err := s.Tasks.List()
		return api.Tasks{Tasks: tasks}, err
	})
}

func (h *Tasks) output(_ Call, p api.TaskRef) (api.TaskText, error) {
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.TaskText, error) {
		found, err := s.Tasks.Get(p.TaskID)
		if err != nil {
			return api.TaskText{}, err
		}
		text, err := h.Jobs.Output(s, found, maxTaskOutputBytes)
		return api.TaskText{Task: found, Text: text}, err
	})
}

func (h *Tasks) stop(call Call, p api.TaskRef) (api.Task, error) {
	if err := call.Yield(); err != nil {
		return api.Task{}, err
	}
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Task, error) {
		return h.Jobs.Stop(call.Context, s, p.TaskID, call.Client.Name+" asked for it")
	})
}

func (h *Tasks) terminal(ref api.TaskRef) (tool.Terminal, error) {
	return session.With(h.Registry, ref.SessionID, func(s *session.Session) (tool.Terminal, error) {
		return h.Jobs.Terminal(s, ref.TaskID)
	})
}

func (h *Tasks) screen(call Call, p api.ScreenParams) (api.Screen, error) {
	terminal, err := h.terminal(p.TaskRef)
	if err != nil {
		return api.Screen{}, err
	}
	if err := call.Yield(); err != nil {
		return api.Screen{}, err
	}
	if p.AwaitPrompt {
		terminal.Settle(call.Context, math.MaxInt64)
	}
	return terminal.Screen(call.Context, p.After), nil
}

func (h *Tasks) input(_ Call, p api.KeysParams) (api.Empty, error) {
	const maxKeys = 64 << 10
	if len(p.Keys) > maxKeys {
		return api.Empty{}, api.Errorf(api.CodeOverLimit, "keys is over the limit of 64 KiB; send them in parts")
	}
	terminal, err := h.terminal(p.TaskRef)
	if err != nil {
		return api.Empty{}, err
	}
	if p.Columns > 0 && p.Rows > 0 {
		terminal.Resize(p.Columns, p.Rows)
	}
	if len(p.Keys) > 0 {
		err = terminal.Type(p.Keys, true)
	}
	if err != nil {
		return api.Empty{}, api.Errorf(api.CodeBusy, "%v", err)
	}
	return api.Empty{}, nil
}

func (h *Tasks) background(_ Call, p api.BackgroundParams) (api.Backgrounded, error) {
	s, err := h.Registry.Summary(p.SessionID)
	if err != nil {
		return api.Backgrounded{}, err
	}
	return api.Backgrounded{CallIDs: append([]string{}, h.Jobs.Foreground.SendToBackground(s.ID, p.CallID)...)}, nil
}
