package api

// Screen is what a job's terminal shows.
type Screen struct {
	Version      uint64   `json:"version" doc:"It changes whenever the screen may have."`
	Rows         []string `json:"rows" doc:"From the top. They hold no escape sequences but those for colours and styles."`
	CursorRow    int      `json:"cursor_row" doc:"From 0."`
	CursorColumn int      `json:"cursor_column" doc:"From 0."`
	CursorHidden bool     `json:"cursor_hidden,omitempty"`
	Ended        bool     `json:"ended,omitempty" doc:"The job has ended, so this is its last screen."`
}

// ScreenParams are the parameters of task/screen.
type ScreenParams struct {
	TaskRef
	After       uint64 `json:"after,omitempty" doc:"Wait until the screen has another version than this."`
	AwaitPrompt bool   `json:"await_prompt,omitempty" doc:"First wait until the program seems to wait for input."`
}

// KeysParams are the parameters of task/input.
type KeysParams struct {
	TaskRef
	Keys    []byte `json:"keys,omitempty" doc:"As a terminal sends them; Enter is a carriage return."`
	Columns int    `json:"columns,omitempty" doc:"With rows, the terminal's new size."`
	Rows    int    `json:"rows,omitempty"`
}

// BackgroundParams are the parameters of turn/background.
type BackgroundParams struct {
	SessionRef
	CallID string `json:"call_id,omitempty" doc:"Default: every call that waits for a command."`
}

// Backgrounded is the result of turn/background.
type Backgrounded struct {
	CallIDs []string `json:"call_ids" doc:"The calls whose commands become jobs. Empty if no command was running."`
}

// The methods about terminals and running commands.
var (
	TaskScreen = Method[ScreenParams, Screen]{
		Name: "task/screen", Repeatable: true,
		Doc: "Returns the screen of a running job's terminal. To follow it, call again with each version.",
	}
	TaskInput = Method[KeysParams, Empty]{
		Name: "task/input",
		Doc:  "Types into a job's terminal as a person, or resizes it. The keys are not stored, and the model is not shown them.",
	}
	TurnBackground = Method[BackgroundParams, Backgrounded]{
		Name: "turn/background",
		Doc:  "Makes a job of a command that the turn waits for, so that the turn goes on.",
	}
)
