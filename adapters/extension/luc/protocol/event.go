package protocol

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
)

// Event is an event of a session, as programs are sent it.
type Event struct {
	// Seq is the number of the logged event that this one was translated from, so two
	// events may share it. It is 0 for an event that is not in the log.
	Seq       uint64    `json:"seq"`
	At        time.Time `json:"at"`
	SessionID string    `json:"session_id"`
	AgentID   string    `json:"agent_id"`
	Kind      string    `json:"kind"`
	Payload   any       `json:"payload"`
}

// Kinds lists the kinds of Event that a manifest may name.
func Kinds() []string {
	return []string{
		"message.user", "message.assistant.delta", "message.assistant.tool_calls", "message.assistant.final",
		"system.note", "system.error", "tool.requested", "tool.finished", "status.thinking",
		"session.compaction", "session.handoff", "timeline.note", "ui.action", "ui.result",
		"reload.started", "reload.finished", "reload.failed", "hook.started", "hook.finished", "hook.failed",
		"extension.started", "extension.ready", "extension.failed", "extension.stopped", "tools.registered",
	}
}

// HookStatus is the payload of hook.*.
type HookStatus struct {
	HookID     string `json:"hook_id"`
	EventKind  string `json:"event_kind"`
	SourcePath string `json:"source_path"`
	Error      string `json:"error,omitempty"`
}

// HostStatus is the payload of extension.* and tools.registered.
type HostStatus struct {
	ExtensionID string `json:"extension_id"`
	SourcePath  string `json:"source_path"`
	EventKind   string `json:"event_kind,omitempty"`
	Error       string `json:"error,omitempty"`
}

// Attachment describes an image of a prompt. Its data is not sent.
type Attachment struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
}

// Attachments describes a prompt's images. It returns nil for none.
func Attachments(images []api.Image) (all []Attachment) {
	for i, image := range images {
		all = append(all, Attachment{ID: image.Blob, Name: fmt.Sprint("image ", i+1), Type: "image", MediaType: image.MediaType})
	}
	return all
}

// Finished is the payload of tool.finished.
type Finished struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Content  string   `json:"content"`
	Metadata Metadata `json:"metadata,omitempty"`
	Error    string   `json:"error,omitempty"`
}

// ExportFinished returns the result of a call as programs see it. To them a
// command's exit code other than 0 is an error, and built-in tools have metadata.
func ExportFinished(call api.ToolCall, f api.ToolFinished) Finished {
	out := Finished{ID: f.CallID, Name: toolnames.Dialect{}.ExportName(f.Tool), Content: f.Content, Metadata: Metadata{}}
	switch {
	case f.Status != api.ToolOK:
		out.Error = f.Content
	case f.ExitCode != 0:
		out.Error = fmt.Sprint("exit status ", f.ExitCode)
	}
	var input struct{ Command string }
	if f.Tool == "Bash" && json.Unmarshal(call.Input, &input) == nil {
		out.Metadata["command"] = input.Command
	}
	if len(f.Seen) == 1 {
		out.Metadata["path"] = f.Seen[0].Path
	}
	if f.Diff != "" {
		out.Metadata["diff"] = f.Diff
	}
	var own Metadata
	if json.Unmarshal(f.Metadata, &own) == nil {
		maps.Copy(out.Metadata, own)
	}
	return out
}
