package api

import "time"

// InitializeParams are the parameters of initialize.
type InitializeParams struct {
	Protocol     int               `json:"protocol,omitempty" doc:"1."`
	Client       ClientInfo        `json:"client,omitzero"`
	Cwd          string            `json:"cwd,omitempty" doc:"Absolute. The default directory of new sessions."`
	Env          map[string]string `json:"env,omitzero" doc:"The whole environment of this client's turns: PATH, provider keys, proxy. It is never stored or logged. Default: the daemon's own."`
	EnvBytes     []string          `json:"env_bytes,omitzero" doc:"Further variables of env that are not UTF-8, each as KEY=value in base64."`
	Capabilities []string          `json:"capabilities,omitzero" doc:"presence: send the event session.presence. session_changes: see daemon/subscribe."`
	Umask        *int              `json:"umask,omitempty" doc:"For the files that those turns create, as a number: 18 is octal 022, the default."`
}

// CapabilitySessionChanges makes daemon/subscribe report every change of a session.
const CapabilitySessionChanges = "session_changes"

// ClientInfo names a client, as other clients see it when it answers.
type ClientInfo struct {
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
}

// Build identifies a luc binary.
type Build struct {
	Version string    `json:"version"`
	BuiltAt time.Time `json:"built_at,omitzero" doc:"The binary's modification time, which orders builds without a version of their own."`
}

// Initialized is the result of initialize.
type Initialized struct {
	Protocol int `json:"protocol"`
	Build
	PID             int      `json:"pid"`
	MaxMessageBytes int      `json:"max_message_bytes"`
	MaxJSONDepth    int      `json:"max_json_depth"`
	Notices         []string `json:"notices,omitempty" doc:"What the user should be told, such as that the database was repaired."`
	Replace         bool     `json:"replace,omitempty" doc:"The daemon was started on demand with a lower priority or limit than this client has. The client should stop it with if_idle, and start another."`
}

// DaemonState is the result of daemon/status.
type DaemonState struct {
	Running bool `json:"running"`
	PID     int  `json:"pid"`
	Build
	Socket         string    `json:"socket"`
	StartedAt      time.Time `json:"started_at,omitzero"`
	Clients        int       `json:"clients"`
	ActiveSessions int       `json:"active_sessions" doc:"Sessions with an open turn or queued input."`
	LoadedSessions int       `json:"loaded_sessions" doc:"Sessions in memory."`
	Goroutines     int       `json:"goroutines,omitempty" doc:"For finding leaks."`
	Notices        []string  `json:"notices,omitempty"`
}

// StopParams are the parameters of daemon/stop.
type StopParams struct {
	IfIdle bool `json:"if_idle,omitempty" doc:"Fail with -32002 instead if there is an active session, a background process or another client."`
}

// DoctorParams are the parameters of daemon/doctor.
type DoctorParams struct {
	Cwd     string `json:"cwd,omitempty" doc:"Default: the client's."`
	Model   string `json:"model,omitempty" doc:"The one to check. Default: that of a new session."`
	Offline bool   `json:"offline,omitempty" doc:"Send the provider nothing."`
}

// Diagnosis is the result of daemon/doctor.
type Diagnosis struct {
	Checks []Check `json:"checks"`
}

// Check is one finding of daemon/doctor.
type Check struct {
	Name    string   `json:"name"`
	OK      bool     `json:"ok"`
	Fatal   bool     `json:"fatal,omitempty" doc:"No turn can complete until it is mended."`
	Summary string   `json:"summary" doc:"Of a failure, with its fix."`
	Details []string `json:"details,omitempty"`
}
