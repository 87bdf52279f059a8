package api

// Picker is a list that a client may offer in place of a command's arguments.
type Picker string

// The pickers. A key is asked for unseen, and sent with auth/set.
const (
	PickModel   Picker = "model"
	PickSession Picker = "session"
	PickMode    Picker = "mode"
	PickTheme   Picker = "theme"
	PickKey     Picker = "key"
)

// Values lists the pickers.
func (Picker) Values() []string { return []string{"model", "session", "mode", "theme", "key"} }

// Wish asks the client that ran a command to do something, such as to switch sessions.
// A client that cannot do it shows the command's text, which makes sense by itself.
type Wish struct {
	Kind  WishKind `json:"kind"`
	Value string   `json:"value,omitempty"`
}

// WishKind says what is wished for.
type WishKind string

// The kinds of Wish. The Value of the first four is a session id, the text to copy, a
// provider and a theme. The last two, which show the keys and exit, have none.
const (
	WishSwitch WishKind = "switch"
	WishCopy   WishKind = "copy"
	WishLogin  WishKind = "login"
	WishTheme  WishKind = "theme"
	WishKeys   WishKind = "keys"
	WishExit   WishKind = "exit"
)

// Values lists the kinds.
func (WishKind) Values() []string {
	return []string{"switch", "copy", "login", "theme", "keys", "exit"}
}

// CapabilityPresence asks for the event session.presence.
const CapabilityPresence = "presence"

// Presence is the data of session.presence.
type Presence struct {
	Clients int `json:"clients" doc:"How many are attached, this one included."`
}

func (Presence) EventType() string { return "session.presence" }

// FilesParams are the parameters of workspace/files.
type FilesParams struct {
	Cwd   string `json:"cwd,omitempty" doc:"Default: the client's."`
	Query string `json:"query,omitempty" doc:"Letters that the path must hold in this order, in any case."`
	Limit int    `json:"limit,omitempty" doc:"Default 50, at most 1000."`
}

// Files is the result of workspace/files.
type Files struct {
	Paths []string `json:"paths" doc:"Relative to cwd, the best first."`
	More  bool     `json:"more,omitempty"`
}

// WorkspaceFiles serves the completion of file names.
var WorkspaceFiles = Method[FilesParams, Files]{
	Name: "workspace/files", Repeatable: true,
	Doc: "Finds files by name, as Glob would list them.",
}
