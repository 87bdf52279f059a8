package acp

import (
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/internal/eventtest"
)

func TestEveryEventIsHandledOrIgnoredOnPurpose(t *testing.T) {
	eventtest.CheckHandled(t, []string{"thread.go", "settings.go", "interactions.go", "session.go"}, []api.Payload{
		// These are the daemon's bookkeeping.
		api.ContextSet{}, api.FileSaved{}, api.FilesRestoring{}, api.FilesRestored{},
		api.Hosting{}, api.ChangeCount{}, api.WorktreeUpdated{}, api.WorktreeApplying{}, api.WorktreeApplied{},
		api.Granted{}, api.CommandStarted{}, api.HookStarted{}, api.HookRan{},
		// The cost is part of turn.ended.
		api.UsageAdded{},
		// The editor sees a task as the tool call that started it, and mail is for the model.
		api.TaskUpdated{}, api.MailReceived{},
		// The editor shows by itself that a turn is running, and has no list of tools.
		api.TurnPhase{}, api.TurnEquipped{},
		// sdk.Stream ends after the first of these, and attaches again after the second.
		api.SessionDeleted{}, api.StreamLagged{},
	})
}
