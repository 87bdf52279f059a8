package api

// ContextSet is the data of context.set.
type ContextSet struct {
	System   string     `json:"system"`
	Tools    []ToolSpec `json:"tools"`
	Sections []Section  `json:"sections,omitempty" doc:"The parts of system, in order."`
	Basis    string     `json:"basis,omitempty" doc:"A digest of what they were made from. While it holds they are not made anew."`
}

// SectionKind says what a part of the window is for.
type SectionKind string

// The kinds of part. The last two are never in the system prompt.
const (
	SectionSystem       SectionKind = "system"
	SectionInstructions SectionKind = "instructions"
	SectionMemory       SectionKind = "memory"
	SectionSkills       SectionKind = "skills"
	SectionTools        SectionKind = "tools"
	SectionHistory      SectionKind = "history"
)

// Values lists the kinds.
func (SectionKind) Values() []string {
	return []string{"system", "tools", "instructions", "memory", "skills", "history"}
}

// Section is one part of a system prompt.
type Section struct {
	Kind   SectionKind `json:"kind"`
	Source string      `json:"source,omitempty" doc:"The file that it is from."`
	Length int         `json:"length" doc:"It is the next so many UTF-8 bytes."`
}

// ImagesDropped is the data of context.images_dropped.
type ImagesDropped struct {
	Error string `json:"error" doc:"What the provider said."`
}

// ThinkingDropped is the data of context.thinking_dropped.
type ThinkingDropped struct {
	Error string `json:"error" doc:"What the provider said."`
}

// Trigger says why a conversation was compacted.
type Trigger string

// TriggerAuto comes before a request that would not fit, and TriggerOverflow
// after one that did not.
const (
	TriggerAuto     Trigger = "auto"
	TriggerOverflow Trigger = "overflow"
	TriggerManual   Trigger = "manual"
)

// Values lists the triggers.
func (Trigger) Values() []string { return []string{"auto", "overflow", "manual"} }

// ContextCompacted is the data of context.compacted.
type ContextCompacted struct {
	Trigger      Trigger  `json:"trigger"`
	TokensBefore int      `json:"tokens_before"`
	TokensAfter  int      `json:"tokens_after" doc:"An estimate."`
	FirstKeptSeq uint64   `json:"first_kept_seq" doc:"Messages before this event are replaced by the summary. Without one, only their tool output is cleared."`
	Summary      string   `json:"summary,omitempty"`
	Reminder     string   `json:"reminder,omitempty" doc:"What luc adds to the summary: pinned text and changed files."`
	Verbatim     []uint64 `json:"verbatim,omitempty" doc:"Earlier messages that stay word for word: the current request."`
	Pins         []string `json:"pins,omitempty" doc:"The pins that still hold after a summary."`
	ResultBytes  int      `json:"result_bytes,omitempty" doc:"Tool results that are kept are cut to this size."`
}

// WindowLearned is the data of context.window_learned.
type WindowLearned struct {
	Model  string `json:"model"`
	Tokens int    `json:"tokens"`
}

// CompactParams are the parameters of session/compact.
type CompactParams struct {
	SessionRef
	Instructions string `json:"instructions,omitempty" doc:"What the summary should dwell on."`
}

// ContextParams are the parameters of session/context.
type ContextParams struct {
	SessionID string `json:"session_id,omitempty" doc:"Default: a new session in cwd, which is not created."`
	Cwd       string `json:"cwd,omitempty" doc:"Default: the client's."`
	Model     string `json:"model,omitempty" doc:"Default: the session's."`
}

// Breakdown is the result of session/context.
type Breakdown struct {
	Model         string `json:"model"`
	ContextWindow int    `json:"context_window"`
	CompactsAt    int    `json:"compacts_at,omitempty" doc:"Absent if compaction is off."`
	Tokens        int    `json:"tokens" doc:"The sum of the parts: the provider's last count where that is usable, and an estimate for the rest."`
	Parts         []Part `json:"parts"`
}

// Part is one kind of content in the window.
type Part struct {
	Kind   SectionKind `json:"kind"`
	Tokens int         `json:"tokens"`
	Items  []PartItem  `json:"items,omitempty"`
}

// PartItem is a file, a tool or a kind of message.
type PartItem struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

// MemoryParams are the parameters of memory/list.
type MemoryParams struct {
	Cwd string `json:"cwd,omitempty" doc:"Default: the client's."`
}

// MemoryRef are the parameters of memory/delete.
type MemoryRef struct {
	MemoryParams
	Name string `json:"name"`
}

// Memory is what the model has noted about one project.
type Memory struct {
	Dir     string        `json:"dir" doc:"It holds MEMORY.md, the index, and a Markdown file for each entry. They may be edited."`
	Entries []MemoryEntry `json:"entries"`
}

// MemoryEntry is one file of a Memory.
type MemoryEntry struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Description string `json:"description"`
	Hidden      bool   `json:"hidden,omitempty" doc:"It is disabled or has expired, so the model is not told of it."`
}

func (ContextSet) EventType() string       { return "context.set" }
func (ImagesDropped) EventType() string    { return "context.images_dropped" }
func (ThinkingDropped) EventType() string  { return "context.thinking_dropped" }
func (ContextCompacted) EventType() string { return "context.compacted" }
func (WindowLearned) EventType() string    { return "context.window_learned" }
