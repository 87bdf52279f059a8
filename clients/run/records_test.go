package run

import (
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/internal/eventtest"
)

func TestEveryEventIsARecordOrIgnoredOnPurpose(t *testing.T) {
	eventtest.CheckHandled(t, []string{"records.go"}, []api.Payload{
		// The result record reports this, from the Outcome.
		api.TurnEnded{},
		// The format has only the messages of the model, and whole results of tools.
		api.UserMessage{}, api.ToolStarted{}, api.ToolOutput{},
		// What needs a person is for standard error, or for another client.
		api.ActionRequested{}, api.ActionResolved{},
		api.Note{}, api.InputQueued{}, api.ProviderRetried{}, api.ImagesDropped{}, api.ThinkingDropped{},
		// The rest have no record in the format. The format "events" prints them.
		api.SessionCreated{}, api.SessionUpdated{}, api.SessionCopied{}, api.SessionRewound{}, api.SessionDeleted{},
		api.ContextSet{}, api.WindowLearned{}, api.FileSaved{}, api.FilesChanged{}, api.FilesRestoring{}, api.FilesRestored{},
		api.Hosting{}, api.ChangeCount{}, api.WorktreeUpdated{}, api.WorktreeApplying{}, api.WorktreeApplied{}, api.TurnPaused{},
		api.Granted{}, api.CommandStarted{},
		api.HookStarted{}, api.MailReceived{},
		api.TurnPhase{}, api.Presence{}, api.StreamLagged{},
	})
}
