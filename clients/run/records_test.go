package run

import (
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/internal/eventtest"
)

func TestEveryEventIsARecordOrIgnoredOnPurpose(t *testing.T) {
	eventtest.CheckHandled(t, []string{"records.go"}, []api.Payload{
		// The result record reports these, from the Outcome.
		api.TurnEnded{}, api.UsageAdded{},
		// The format has only whole messages from the model, and whole results of tools.
		api.UserMessage{}, api.MessageDelta{}, api.MessageDiscarded{}, api.ToolStarted{}, api.ToolOutput{},
		// What needs a person is for standard error, or for another client.
		api.ApprovalRequested{}, api.ApprovalResolved{}, api.QuestionAsked{}, api.QuestionAnswered{},
		api.ActionRequested{}, api.ActionResolved{},
		api.Note{}, api.InputQueued{}, api.ProviderRetried{}, api.ModelSwitched{}, api.ImagesDropped{}, api.ThinkingDropped{},
		// The rest have no record in the format. The format "events" prints them.
		api.SessionCreated{}, api.SessionUpdated{}, api.SessionCopied{}, api.SessionRewound{}, api.SessionDeleted{},
		api.ContextSet{}, api.WindowLearned{}, api.FileSaved{}, api.FilesChanged{}, api.FilesRestoring{}, api.FilesRestored{},
		api.Hosting{}, api.ChangeCount{}, api.WorktreeUpdated{}, api.WorktreeApplying{}, api.WorktreeApplied{}, api.TurnPaused{},
		api.Granted{}, api.CommandStarted{},
		api.HookStarted{}, api.HookRan{}, api.TaskUpdated{}, api.MailReceived{},
		api.TurnPhase{}, api.Presence{}, api.StreamLagged{},
	})
}
