package acp

import (
	"cmp"
	"slices"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// These are the ids of the options that the editor can set.
const (
	optionMode   = "mode"
	optionModel  = "model"
	optionEffort = "effort"
)

// defaultEffort stands for the user's setting "effort". It is offered until a level is chosen.
const defaultEffort = "default"

// settings keep the editor's title, pickers and usage meter in step with the session.
// They follow the session's events and make no calls, since a call would start a
// daemon that has been stopped.
type settings struct {
	thread  *thread
	session api.Session
	models  []api.Model
	// usedTokens and windowTokens say how full the context window is. They are 0 until known.
	usedTokens   int
	windowTokens int
}

// picker is an option whose value is chosen from a list.
type picker struct {
	id       string
	name     string
	category acpsdk.SessionConfigOptionCategory
	current  string
	choices  []choice
}

type choice struct{ value, name, description string }

func (p picker) offers(value string) bool {
	return slices.ContainsFunc(p.choices, func(c choice) bool { return c.value == value })
}

func modeChoices() []choice {
	return []choice{
		{string(api.ModePlan), "Plan", "Looks, and changes nothing"},
		{string(api.ModeDefault), "Default", "Asks before edits, and before commands that do more than read"},
		{string(api.ModeAcceptEdits), "Accept edits", "Edits the workspace without asking"},
		{string(api.ModeSandboxed), "Sandboxed", "Also runs any command, in the sandbox"},
		{string(api.ModeAuto), "Auto", "Does whatever no deny or ask rule names"},
	}
}

func modeOf(session api.Session) string {
	if session.Planning {
		return string(api.ModePlan)
	}
	return string(session.PermissionMode)
}

// modes returns the modes for the editors that use session/set_mode in place of the option.
func (s *settings) modes() *acpsdk.SessionModeState {
	state := &acpsdk.SessionModeState{CurrentModeId: acpsdk.SessionModeId(modeOf(s.session))}
	for _, c := range modeChoices() {
		mode := acpsdk.SessionMode{Id: acpsdk.SessionModeId(c.value), Name: c.name, Description: &c.description}
		state.AvailableModes = append(state.AvailableModes, mode)
	}
	return state
}

// pickers returns the session's options. Each offers its current value, even if that is not a usual choice.
func (s *settings) pickers() []picker {
	pickers := []picker{{optionMode, "Mode", acpsdk.SessionConfigOptionCategoryMode, modeOf(s.session), modeChoices()}}
	if model := s.modelPicker(); model.current != "" {
		pickers = append(pickers, model)
	}
	pickers = append(pickers, s.effortPicker())
	for i, p := range pickers {
		if !p.offers(p.current) {
			pickers[i].choices = slices.Insert(p.choices, 0, choice{value: p.current, name: render.Line(p.current, maxLabelWidth)})
		}
	}
	return pickers
}

func (s *settings) modelPicker() picker {
	p := picker{id: optionModel, name: "Model", category: acpsdk.SessionConfigOptionCategoryModel, current: s.session.Model}
	for _, model := range s.models {
		p.choices = append(p.choices, choice{value: model.ID, name: render.Line(model.ID, maxLabelWidth)})
		if model.Default && p.current == "" {
			p.current = model.ID
		}
	}
	return p
}

func (s *settings) effortPicker() picker {
	p := picker{id: optionEffort, name: "Effort", category: acpsdk.SessionConfigOptionCategoryThoughtLevel}
	p.current = cmp.Or(string(s.session.Effort), defaultEffort)
	for _, effort := range api.Effort("").Values() {
		p.choices = append(p.choices, choice{value: effort, name: effort})
	}
	return p
}

// configOptions returns the pickers as ACP has them.
func (s *settings) configOptions() []acpsdk.SessionConfigOption {
	var options []acpsdk.SessionConfigOption
	for _, p := range s.pickers() {
		var values acpsdk.SessionConfigSelectOptionsUngrouped
		for _, c := range p.choices {
			values = append(values, acpsdk.SessionConfigSelectOption{
				Value:       acpsdk.SessionConfigValueId(c.value),
				Name:        c.name,
				Description: nilIfEmpty(c.description),
			})
		}
		options = append(options, acpsdk.SessionConfigOption{Select: &acpsdk.SessionConfigOptionSelect{
			Id:           acpsdk.SessionConfigId(p.id),
			Name:         p.name,
			Category:     &p.category,
			CurrentValue: acpsdk.SessionConfigValueId(p.current),
			Options:      acpsdk.SessionConfigSelectOptions{Ungrouped: &values},
		}})
	}
	return options
}

// updateFor returns the request that sets an option to one of its values.
func (s *settings) updateFor(id, value string) (api.UpdateParams, error) {
	pickers := s.pickers()
	i := slices.IndexFunc(pickers, func(p picker) bool { return p.id == id })
	if i < 0 {
		return api.UpdateParams{}, invalidParams("this session has no option %.80q", id)
	}
	if !pickers[i].offers(value) {
		return api.UpdateParams{}, invalidParams("there is no %s %.80q; choose one of those that the session lists", id, value)
	}
	update := api.UpdateParams{SessionRef: api.SessionRef{SessionID: s.session.ID}}
	switch id {
	case optionMode:
		update.PermissionMode = api.PermissionMode(value)
	case optionModel:
		update.Model = value
	case optionEffort:
		if value != defaultEffort {
			update.Effort = api.Effort(value)
		}
	}
	return update, nil
}

// runningTurn returns the id of the running turn, or "".
func (s *settings) runningTurn() string {
	if s.session.Status == api.StatusIdle {
		return ""
	}
	return s.session.TurnID
}

func (s *settings) handleEvent(e api.Event, payload api.Payload) {
	// The effect of an older event came with the result of a call already.
	if e.Seq > s.session.LastSeq {
		s.setSession(sessionAfter(s.session, e, payload))
	}
	switch p := payload.(type) {
	case api.TurnStarted:
		s.useWindowOf(p.Model)
	case api.ModelSwitched:
		s.useWindowOf(p.Model)
	case api.WindowLearned:
		s.windowTokens = p.Tokens
	case api.ContextCompacted:
		s.sendUsage(p.TokensAfter)
	case api.AssistantMessage:
		s.sendUsage(int(p.Usage.InputTokens + p.Usage.CacheReadTokens + p.Usage.CacheWriteTokens + p.Usage.OutputTokens))
	case api.TurnEnded:
		if p.Usage != (api.Usage{}) { // The cost has changed.
			s.sendUsage(s.usedTokens)
		}
	}
}

// sessionAfter returns a session as an event leaves it, as far as the editor shows that.
func sessionAfter(s api.Session, e api.Event, payload api.Payload) api.Session {
	s.LastSeq = e.Seq
	switch p := payload.(type) {
	case api.SessionUpdated:
		s.Cwd = cmp.Or(p.Cwd, s.Cwd)
		s.Model = cmp.Or(p.Model, s.Model)
		s.Effort = cmp.Or(p.Effort, s.Effort)
		if p.Name != nil {
			s.Name = *p.Name
		}
		if p.PermissionMode != "" {
			s.PermissionMode = p.PermissionMode
			s.Approvals = p.Approvals
			s.Planning = false
		}
		if p.Planning != nil {
			s.Planning = *p.Planning
		}
	case api.UserMessage:
		if s.Title == "" && p.Origin == api.FromUser {
			firstLine, _, _ := strings.Cut(strings.TrimSpace(p.Text), "\n")
			s.Title = render.Line(firstLine, 60)
		}
	case api.TurnStarted:
		s.Status = api.StatusRunning
		s.TurnID = e.TurnID
	case api.TurnEnded:
		s.Bill = s.Plus(p.Bill)
		if e.TurnID == s.TurnID {
			s.Status = api.StatusIdle
		}
	}
	return s
}

// setSession replaces the session, and tells the editor what has changed.
func (s *settings) setSession(updated api.Session) {
	old := s.session
	s.session = updated
	modeChanged := modeOf(updated) != modeOf(old)
	if modeChanged {
		mode := acpsdk.SessionModeId(modeOf(updated))
		s.thread.send(acpsdk.SessionUpdate{CurrentModeUpdate: &acpsdk.SessionCurrentModeUpdate{CurrentModeId: mode}})
	}
	if modeChanged || updated.Model != old.Model || updated.Effort != old.Effort {
		s.thread.send(acpsdk.SessionUpdate{ConfigOptionUpdate: &acpsdk.SessionConfigOptionUpdate{ConfigOptions: s.configOptions()}})
	}
	if cmp.Or(updated.Name, updated.Title) != cmp.Or(old.Name, old.Title) {
		s.sendTitle()
	}
}

func (s *settings) sendTitle() {
	title := acpsdk.PatchSet(titleOf(s.session))
	s.thread.send(acpsdk.SessionUpdate{SessionInfoUpdate: &acpsdk.SessionSessionInfoUpdate{Title: title}})
}

// useWindowOf takes the size of the context window from a model, if the size is known.
func (s *settings) useWindowOf(modelID string) {
	if i := slices.IndexFunc(s.models, func(m api.Model) bool { return m.ID == modelID }); i >= 0 {
		s.windowTokens = cmp.Or(s.models[i].ContextWindow, s.windowTokens)
	}
}

// noteMeasurement takes the daemon's figures for the context window, and sends them on.
func (s *settings) noteMeasurement(b api.Breakdown) {
	for i := range s.models {
		if s.models[i].ID == b.Model {
			s.models[i].ContextWindow = b.ContextWindow
		}
	}
	s.windowTokens = b.ContextWindow
	s.sendUsage(b.Tokens)
}

// sendUsage updates the editor's meter, once the size of the window is known. A count
// of 0 leaves the last count in place.
func (s *settings) sendUsage(usedTokens int) {
	s.usedTokens = cmp.Or(usedTokens, s.usedTokens)
	if s.windowTokens == 0 {
		return
	}
	usage := acpsdk.SessionUsageUpdate{Used: int64(s.usedTokens), Size: int64(s.windowTokens)}
	if cost := s.session.CostUSD; cost != nil {
		usage.Cost = &acpsdk.Cost{Amount: *cost, Currency: "USD"}
	}
	s.thread.send(acpsdk.SessionUpdate{UsageUpdate: &usage})
}
