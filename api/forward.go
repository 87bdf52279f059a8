package api

// The methods that open a sandboxed server to the user.
var (
	SessionForward = Method[ForwardParams, Forward]{
		Name: "session/forward", Repeatable: true,
		Doc: "Leads a port on the loopback of the daemon's machine to a port in the session's sandbox, until the session is closed. " +
			"No server need listen there yet.",
	}
	SessionForwards = Method[SessionRef, Forwards]{
		Name: "session/forwards", Repeatable: true,
		Doc: "Lists a session's forwards.",
	}
	SessionUnforward = Method[UnforwardParams, Forwards]{
		Name: "session/unforward",
		Doc:  "Stops forwards and their connections, and returns those that it stopped.",
	}
)

// ForwardParams are the parameters of session/forward.
type ForwardParams struct {
	SessionRef
	Port      int `json:"port" doc:"The server's port in the sandbox."`
	LocalPort int `json:"local_port,omitempty" doc:"By default the same number if that is free, and else any free one."`
}

// UnforwardParams are the parameters of session/unforward.
type UnforwardParams struct {
	SessionRef
	Port int `json:"port,omitempty" doc:"A port in the sandbox. By default, all."`
}

// Forward is a way from the daemon's machine to a server in a session's sandbox.
type Forward struct {
	Port      int    `json:"port"`
	LocalPort int    `json:"local_port"`
	URL       string `json:"url"`
}

// Forwards is a list of them, oldest first.
type Forwards struct {
	Forwards []Forward `json:"forwards"`
}
