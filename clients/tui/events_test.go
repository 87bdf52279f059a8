package tui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/api"
)

// ignoredEvents lists the events that the interface leaves out on purpose, with the reasons.
var ignoredEvents = map[string]string{
	api.SessionCreated{}.EventType():   "the header is printed when the session is opened",
	api.SessionCopied{}.EventType():    "a fork or an import reads as one conversation",
	api.ContextSet{}.EventType():       "the inspector asks for the context when it shows it",
	api.WindowLearned{}.EventType():    "the status line takes the window from session/context",
	api.Hosting{}.EventType():          "the tools and hooks show when they run",
	api.ChangeCount{}.EventType():      "the turn ends with a line of what it changed",
	api.WorktreeApplying{}.EventType(): "worktree.applied follows with the outcome",
	api.FilesRestoring{}.EventType():   "files.restored follows with the outcome",
	api.FileSaved{}.EventType():        "it is kept for rewinding; the call's result has the diff",
	api.Granted{}.EventType():          "the rules last only for the turn of the command or skill that the user sees",
	api.CommandStarted{}.EventType():   "the command is shown once it has run",
	api.HookStarted{}.EventType():      "turn.phase names the wait",
	api.HookRan{}.EventType():          "what a hook tells the user comes as a note or a call's result",
	api.SessionDeleted{}.EventType():   "the stream ends, and the interface with it",
	api.StreamLagged{}.EventType():     "the sdk attaches again by itself",
}

// shownEvents returns short histories, in each of which the last event changes the screen.
func shownEvents() [][]api.Payload {
	requested := api.ToolRequested{ToolCall: api.ToolCall{CallID: "c", Tool: "Bash", Input: []byte(`{"command":"make"}`)}}
	started := api.ToolStarted{CallID: "c", Tool: "Bash"}
	delta := api.MessageDelta{Kind: api.DeltaText, Text: "so far"}
	question := api.QuestionAsked{QuestionID: "q"}
	action := api.ActionRequested{ActionID: "a", Action: api.ClientAction{Kind: api.ActConfirm}}
	ended := api.TurnEnded{Status: api.TurnCompleted}
	return [][]api.Payload{
		{api.SessionUpdated{PermissionMode: api.ModeAuto}},
		{api.SessionRewound{ToSeq: 1}},
		{api.FilesChanged{Changes: api.Changes{Changes: []api.PathChange{{Path: "a"}}}}},
		{api.FilesRestored{Files: 1}},
		{api.WorktreeApplied{}},
		{api.WorktreeUpdated{Stage: api.StageDiscarded}},
		{api.TurnPaused{Error: "slow down"}},
		{api.InputQueued{Input: api.Input{Text: "next"}}},
		{ended, api.TurnStarted{}},
		{ended},
		{api.ImagesDropped{}},
		{api.ThinkingDropped{}},
		{api.ContextCompacted{}},
		{api.UserMessage{Origin: api.FromUser, Text: "hello"}},
		{api.AssistantMessage{Text: "done"}},
		{shellApproval("make")},
		{shellApproval("make"), api.ApprovalResolved{ApprovalID: "p"}},
		{question},
		{question, api.QuestionAnswered{QuestionID: "q"}},
		{action},
		{action, api.ActionResolved{ActionID: "a"}},
		{requested},
		{requested, started},
		{requested, started, api.ToolOutput{CallID: "c", Text: "building"}},
		{requested, started, api.ToolFinished{CallID: "c", Tool: "Bash", Status: api.ToolOK}},
		{api.ProviderRetried{}},
		{api.ModelSwitched{}},
		{api.UsageAdded{Bill: api.Bill{Usage: api.Usage{InputTokens: 1}, CostUSD: new(1.0)}}},
		{api.TaskUpdated{Task: api.Task{ID: "job-1", Background: true}}},
		{api.MailReceived{Text: "A message from ada"}},
		{api.Note{Text: "mind this"}},
		{delta},
		{delta, api.MessageDiscarded{}},
		{api.TurnEquipped{Tools: []string{"Bash"}}},
		{api.TurnPhase{Phase: api.PhaseHook}},
		{api.Presence{Clients: 2}},
	}
}

// screenAfter returns all that the user can see after some events, with the inspector's list of tools open.
func screenAfter(t *testing.T, events ...api.Payload) string {
	s := newScreen(t, events...)
	s.inspector.openTab(toolsTab)
	s.status.wait.since = time.Time{} // The clock of so old a wait stands still at its limit.
	return strings.Join(s.scrollback.lines, "\n") + s.frame()
}

func TestEveryEventIsShownOrIgnoredOnPurpose(t *testing.T) {
	shown := map[string]bool{}
	for _, history := range shownEvents() {
		before, last := history[:len(history)-1], history[len(history)-1]
		var after []api.Payload
		if requested, is := last.(api.ToolRequested); is { // A requested call shows once it starts.
			after = append(after, api.ToolStarted{CallID: requested.CallID, Tool: requested.Tool})
		}
		shown[last.EventType()] = screenAfter(t, slices.Concat(history, after)...) != screenAfter(t, slices.Concat(before, after)...)
	}
	for _, doc := range api.EventDocs() {
		name := doc.Payload.EventType()
		reason, ignored := ignoredEvents[name]
		switch {
		case !ignored && !shown[name]:
			t.Errorf("%s changes nothing on the screen: show it and add it to shownEvents, or list it in ignoredEvents", name)
		case ignored && (shown[name] || screenAfter(t, doc.Payload) != screenAfter(t)):
			t.Errorf("%s is shown, but is listed as ignored because %s", name, reason)
		}
	}
}
