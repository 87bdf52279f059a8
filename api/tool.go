package api

import "encoding/json"

// ToolStarted is the data of tool.started.
type ToolStarted struct {
	CallID    string          `json:"call_id"`
	Tool      string          `json:"tool"`
	AllowedBy string          `json:"allowed_by,omitempty" doc:"The rule and its file, the mode, or who approved."`
	Input     json.RawMessage `json:"input,omitempty" doc:"What it runs on, if a hook has changed that, the call was made through another tool, or a field was spelt otherwise."`
	Sandboxed bool            `json:"sandboxed,omitempty"`
}

// ToolOutput is the data of tool.output.
type ToolOutput struct {
	CallID string `json:"call_id"`
	Text   string `json:"text"`
}

// ToolStatus says how a tool call ended.
type ToolStatus string

// The ways in which a tool call can end.
const (
	ToolOK          ToolStatus = "ok"
	ToolError       ToolStatus = "error"
	ToolDenied      ToolStatus = "denied"
	ToolCancelled   ToolStatus = "cancelled"
	ToolInterrupted ToolStatus = "interrupted"
)

// Values lists the ends.
func (ToolStatus) Values() []string {
	return []string{"ok", "error", "denied", "cancelled", "interrupted"}
}

// ToolFinished is the data of tool.finished.
type ToolFinished struct {
	CallID     string          `json:"call_id"`
	Tool       string          `json:"tool"`
	Status     ToolStatus      `json:"status"`
	Content    string          `json:"content" doc:"What the model is shown. Never empty."`
	DurationMS float64         `json:"duration_ms"`
	ExitCode   int             `json:"exit_code,omitempty" doc:"Of a command that ran to its end; the status is then ok."`
	Images     []Image         `json:"images,omitempty"`
	Diff       string          `json:"diff,omitempty" doc:"What the call changed, as a unified diff."`
	Seen       []FileVersion   `json:"seen,omitempty" doc:"Files whose content the model knows after this call."`
	Blobs      []string        `json:"blobs,omitempty" doc:"Saved output that content refers to."`
	Metadata   json.RawMessage `json:"metadata,omitempty" doc:"From an extension, for clients: such as ui_default_collapsed, ui_collapsed_summary, ui_hide_content and ui_label."`
	Pin        string          `json:"pin,omitempty" doc:"As in message.user."`
}

// FileVersion identifies what a file held.
type FileVersion struct {
	Path   string      `json:"path" doc:"Absolute, with links resolved."`
	SHA256 string      `json:"sha256"`
	Unseen []LineRange `json:"unseen,omitempty" doc:"The lines, as Read numbers them, that this call leaves unknown to the model. Other calls may show them."`
}

// LineRange is a run of lines, counted from 1.
type LineRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// FileChange is one change to one file, with what it takes to undo it.
type FileChange struct {
	Path   string `json:"path" doc:"Absolute, with links resolved."`
	Before string `json:"before,omitempty" doc:"SHA-256 of the old content; absent if there was no file."`
	After  string `json:"after,omitempty" doc:"SHA-256 of the new content; absent if the file was removed."`
	Blob   string `json:"blob,omitempty" doc:"The old content."`
}

// FileSaved is the data of file.saved.
type FileSaved struct {
	CallID string `json:"call_id"`
	FileChange
}

func (ToolStarted) EventType() string  { return "tool.started" }
func (ToolOutput) EventType() string   { return "tool.output" }
func (ToolFinished) EventType() string { return "tool.finished" }
func (FileSaved) EventType() string    { return "file.saved" }

// OutputParams are the parameters of session/output.
type OutputParams struct {
	SessionRef
	Blob   string `json:"blob" doc:"One of the blobs of a tool.finished in this session."`
	Offset int64  `json:"offset,omitempty" doc:"The next_offset of the page before."`
}

// Output is the result of session/output.
type Output struct {
	Text       string `json:"text"`
	NextOffset int64  `json:"next_offset,omitempty" doc:"Absent at the end."`
}
