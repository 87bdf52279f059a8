package api

import (
	"encoding/json"
	"reflect"
)

// Method declares a JSON-RPC method with parameters P and result R.
type Method[P, R any] struct {
	Name string
	Doc  string
	// Repeatable says that a client that lost the answer may send it again.
	// So may any request that has an idempotency key.
	Repeatable bool
}

// Notification declares a message from the daemon with parameters P.
type Notification[P any] struct {
	Name string
	Doc  string
}

// Empty is an object without fields.
type Empty struct{}

// The methods.
var (
	Initialize = Method[InitializeParams, Initialized]{
		Name: "initialize", Repeatable: true,
		Doc: "Tells the daemon who the client is. Optional and repeatable: a later call replaces the fields that it names, each whole.",
	}
	Discover = Method[Empty, json.RawMessage]{
		Name: "rpc.discover", Repeatable: true,
		Doc: "Returns the OpenRPC document of this protocol.",
	}

	SessionCreate = Method[CreateParams, Session]{
		Name: "session/create",
		Doc:  "Creates an empty session.",
	}
	SessionGet = Method[SessionRef, Session]{
		Name: "session/get", Repeatable: true,
		Doc: "Describes a session.",
	}
	SessionUpdate = Method[UpdateParams, Session]{
		Name: "session/update", Repeatable: true,
		Doc: "Renames a session or changes its directory, model or permission mode.",
	}
	SessionClose = Method[SessionRef, Session]{
		Name: "session/close", Repeatable: true,
		Doc: "Cancels the session's running and queued turns and ends its processes. Its history stays, and it can be used again.",
	}
	SessionDelete = Method[SessionRef, Session]{
		Name: "session/delete",
		Doc:  "Closes a session and removes it for good. Its forks stay whole.",
	}
	SessionFork = Method[ForkParams, Session]{
		Name: "session/fork",
		Doc:  "Creates a session with a copy of the history up to any event.",
	}
	SessionRewind = Method[RewindParams, Session]{
		Name: "session/rewind",
		Doc: "Takes an idle session's conversation back to an event. The log only grows, " +
			"so a later rewind can undo this one.",
	}
	SessionOutput = Method[OutputParams, Output]{
		Name: "session/output", Repeatable: true,
		Doc: "Returns a page of the saved output that a tool's result refers to.",
	}
	SessionCompact = Method[CompactParams, Session]{
		Name: "session/compact",
		Doc:  "Has the model summarise an idle session's conversation, as the prompt `/compact` does, and answers when that is done.",
	}
	SessionContext = Method[ContextParams, Breakdown]{
		Name: "session/context", Repeatable: true,
		Doc: "Says what fills the model's window.",
	}
	SessionList = Method[ListParams, SessionPage]{
		Name: "session/list", Repeatable: true,
		Doc: "Lists sessions, the most recently used first.",
	}
	SessionSearch = Method[SearchParams, SessionPage]{
		Name: "session/search", Repeatable: true,
		Doc: "Lists the sessions that hold a text, the most recently used first.",
	}
	SessionAttach = Method[AttachParams, Attached]{
		Name: "session/attach", Repeatable: true,
		Doc: "Subscribes to a session. After the result come the stored events after `after_seq`, the text streamed so far, " +
			"and then live events, with no gap or repeat. It replaces an earlier attachment of this connection.",
	}
	SessionDetach = Method[SessionRef, Empty]{
		Name: "session/detach", Repeatable: true,
		Doc: "Stops the session's events on this connection.",
	}
	SessionEvents = Method[EventsParams, EventPage]{
		Name: "session/events", Repeatable: true,
		Doc: "Reads a page of stored events without subscribing.",
	}
	SessionExport = Method[SessionRef, FileRef]{
		Name: "session/export", Repeatable: true,
		Doc: "Writes the session, with its blobs, to a new JSON Lines file, which the caller moves or removes.",
	}
	SessionImport = Method[ImportParams, Session]{
		Name: "session/import",
		Doc: "Creates a session from an export, or refuses the file whole. " +
			"Only history comes along: no mode, model, queued input or file restore.",
	}
	SessionGC = Method[Empty, Collected]{
		Name: "session/gc", Repeatable: true,
		Doc: "Removes blobs that no session refers to and shrinks the database. It removes sessions only under the setting `retention_days`.",
	}

	TurnStart = Method[StartParams, TurnRef]{
		Name: "turn/start",
		Doc:  "Sends a prompt, and answers once that is on disk. The turn belongs to the session and runs with this client's environment.",
	}
	TurnWait = Method[WaitParams, TurnEnded]{
		Name: "turn/wait", Repeatable: true,
		Doc: "Answers when the turn has ended, after its `turn.ended` event. Other requests go on meanwhile.",
	}
	TurnCancel = Method[CancelParams, TurnRef]{
		Name: "turn/cancel", Repeatable: true,
		Doc: "Stops a turn and its tools, and answers once it has ended; with nothing to stop, `turn_id` is empty. " +
			"Other queued input is kept and runs next.",
	}
	TurnResume = Method[ResumeParams, TurnRef]{
		Name: "turn/resume",
		Doc: "Starts a turn without a new prompt, after any end but `completed`. Absent options keep the last turn's. " +
			"A turn that has waited for an approval since before a restart is taken over instead, with its own id and options.",
	}

	ApprovalList = Method[ApprovalFilter, Pending]{
		Name: "approval/list", Repeatable: true,
		Doc: "Lists the approvals and questions that wait for an answer.",
	}
	ApprovalAnswer = Method[ApprovalAnswerParams, Empty]{
		Name: "approval/answer", Repeatable: true,
		Doc: "Allows or denies a tool call. The first answer wins. After a denial the turn goes on.",
	}
	QuestionAnswer = Method[QuestionAnswerParams, Empty]{
		Name: "question/answer", Repeatable: true,
		Doc: "Answers or dismisses the model's questions. The first answer wins.",
	}

	ModelList = Method[ModelFilter, Models]{
		Name: "model/list", Repeatable: true,
		Doc: "Lists the models of the providers that this client has credentials for.",
	}
	AuthSet = Method[KeyParams, Credential]{
		Name: "auth/set", Repeatable: true,
		Doc: "Stores a provider's key in the keychain or, where there is none, in a file that only the user can read.",
	}
	AuthList = Method[Empty, Credentials]{
		Name: "auth/list", Repeatable: true,
		Doc: "Says where this client's keys come from, without showing them.",
	}
	AuthUnset = Method[ProviderRef, Empty]{
		Name: "auth/unset",
		Doc:  "Removes a stored key.",
	}
	MemoryList = Method[MemoryParams, Memory]{
		Name: "memory/list", Repeatable: true,
		Doc: "Lists what the model has noted about a project.",
	}
	MemoryDelete = Method[MemoryRef, Empty]{
		Name: "memory/delete",
		Doc:  "Removes an entry, and its lines in the index.",
	}

	ConfigShow = Method[ShowParams, Settings]{
		Name: "config/show", Repeatable: true,
		Doc: "Lists the settings that hold in a workspace, and where each is from.",
	}
	ConfigSet = Method[SetParams, Written]{
		Name: "config/set", Repeatable: true,
		Doc: "Changes one setting in a file, and keeps its comments and the order of its keys.",
	}
	ConfigExplain = Method[ExplainParams, Explanation]{
		Name: "config/explain", Repeatable: true,
		Doc: "Decides on a call as a new session would, and runs nothing.",
	}
	WorkspaceTrust = Method[TrustParams, Trust]{
		Name: "workspace/trust", Repeatable: true,
		Doc: "Lists what in a workspace needs the user's trust; with `accept`, trusts it.",
	}

	DaemonDoctor = Method[DoctorParams, Diagnosis]{
		Name: "daemon/doctor", Repeatable: true,
		Doc: "Checks the settings, store, sandbox, shell and assets, and sends the selected provider one small request.",
	}
	DaemonSubscribe = Method[Empty, Empty]{
		Name: "daemon/subscribe", Repeatable: true,
		Doc: "Asks for the notification `session` whenever any session's status changes. With the capability `session_changes`, " +
			"also when a session is made, deleted or changed in any field but `last_seq`.",
	}
	DaemonStatus = Method[Empty, DaemonState]{
		Name: "daemon/status", Repeatable: true,
		Doc: "Describes the daemon.",
	}
	DaemonStop = Method[StopParams, Empty]{
		Name: "daemon/stop",
		Doc:  "Stops the daemon. Running turns end as `interrupted`; pending approvals and queued input wait for the next start.",
	}
)

// The notifications.
var (
	EventNotice = Notification[Event]{
		Name: "event",
		Doc:  "An event of an attached session.",
	}
	SessionNotice = Notification[Session]{
		Name: "session",
		Doc:  "After `daemon/subscribe`: a session changed. A subscriber that stops reading is disconnected.",
	}
	StoppingNotice = Notification[Empty]{
		Name: "stopping",
		Doc:  "The daemon was asked to stop and is about to close the connection. Do not start it again unasked.",
	}
)

// Signature is a declaration with its types as values. A notification has no
// Result.
type Signature struct {
	Name, Doc      string
	Repeatable     bool
	Params, Result reflect.Type
}

// Signature describes the method.
func (m Method[P, R]) Signature() Signature {
	return Signature{m.Name, m.Doc, m.Repeatable, reflect.TypeFor[P](), reflect.TypeFor[R]()}
}

// Signature describes the notification.
func (n Notification[P]) Signature() Signature {
	return Signature{Name: n.Name, Doc: n.Doc, Params: reflect.TypeFor[P]()}
}

// Methods lists every method.
func Methods() []Signature {
	return append([]Signature{
		Initialize.Signature(), Discover.Signature(),
		SessionCreate.Signature(), SessionGet.Signature(), SessionUpdate.Signature(),
		SessionClose.Signature(), SessionDelete.Signature(), SessionFork.Signature(), SessionRewind.Signature(),
		SessionCompact.Signature(), SessionContext.Signature(), SessionList.Signature(), SessionSearch.Signature(),
		SessionAttach.Signature(), SessionDetach.Signature(), SessionEvents.Signature(),
		SessionExport.Signature(), SessionImport.Signature(), SessionGC.Signature(),
		TurnStart.Signature(), TurnWait.Signature(), TurnCancel.Signature(), TurnResume.Signature(),
		ApprovalList.Signature(), ApprovalAnswer.Signature(), QuestionAnswer.Signature(),
		TaskList.Signature(), TaskOutput.Signature(), TaskStop.Signature(),
		TaskScreen.Signature(), TaskInput.Signature(), TurnBackground.Signature(), UsageSum.Signature(),
		SessionDiff.Signature(), SessionUndo.Signature(), SessionRedo.Signature(), SessionRevert.Signature(),
		SessionOutput.Signature(), PromptList.Signature(),
		SessionStart.Signature(), SessionApply.Signature(), SessionDiscard.Signature(), GroupCompare.Signature(),
		SessionHost.Signature(), HostAnswerRequest.Signature(),
		SessionForward.Signature(), SessionForwards.Signature(), SessionUnforward.Signature(),
		CronCreate.Signature(), CronList.Signature(), CronDelete.Signature(), CronRun.Signature(),
		ModelList.Signature(), AuthSet.Signature(), AuthList.Signature(), AuthUnset.Signature(),
		MemoryList.Signature(), MemoryDelete.Signature(),
		ConfigShow.Signature(), ConfigSet.Signature(), ConfigExplain.Signature(), WorkspaceTrust.Signature(), WorkspaceFiles.Signature(),
		DaemonDoctor.Signature(), DaemonSubscribe.Signature(), DaemonStatus.Signature(), DaemonStop.Signature(),
	}, extensionMethods()...)
}

// Notifications lists every notification.
func Notifications() []Signature {
	return []Signature{
		EventNotice.Signature(), SessionNotice.Signature(), StoppingNotice.Signature(),
		HostRequestNotice.Signature(), HostCancelNotice.Signature(),
	}
}
