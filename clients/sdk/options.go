package sdk

import (
	"fmt"
	"os"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// Options say how to reach the daemon. The zero value suits most programs.
type Options struct {
	// Client names the program to the other clients of a session.
	Client api.ClientInfo
	// Capabilities are sent to the daemon in initialize.
	Capabilities []string
	// Dir is the default directory of new sessions. Default: the working directory.
	Dir string
	// Environ, as KEY=value, says where the daemon is, and is the environment
	// of this client's turns. Default: the environment of this process.
	Environ []string
	// Executable is the luc that is started as the daemon. Default: luc on PATH.
	Executable string
	// Build, if set, describes Executable. An older daemon is then replaced if
	// it is idle.
	Build api.Build
	// ShareEnviron gives a daemon that this client starts all of Environ, keys
	// included, for the clients that send none.
	ShareEnviron bool
	// NoStart says to return ErrNotRunning rather than start a daemon.
	NoStart bool
	// Remote, if set, is the ssh destination of the machine whose daemon is meant.
	// Dir and every other path are then that machine's, and Dir defaults to where
	// ssh lands. Turns get the environment of a login there, and Environ is only
	// the environment of ssh.
	Remote string
	// RemoteExecutable is the luc of that machine. Default: luc on its PATH.
	RemoteExecutable string
	// Reclaims promises that this client repeats, at least once a minute, the key of
	// each turn that it has started with CancelOnDisconnect. With Remote, such a turn
	// then outlives a dropped link for as long as the client tries to connect again.
	Reclaims bool
	// Notice, if set, receives what the user should be told.
	Notice func(string)

	// anyProtocol says that the client needs only what every version of the daemon has.
	anyProtocol bool
	// keepDaemon says that an earlier connection has decided not to replace the daemon.
	keepDaemon bool
	// quiet keeps the daemon's own notices from Notice.
	quiet bool
}

func (o Options) environment() map[string]string {
	if o.Environ == nil {
		return wire.Variables(os.Environ())
	}
	return wire.Variables(o.Environ)
}

// places returns the folders of the local daemon.
func (o Options) places() (wire.Places, error) {
	env := o.environment()
	return wire.Locate(func(name string) string { return env[name] })
}

// notify passes a message for the user to Notice.
func (o Options) notify(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(fmt.Sprintf(format, args...))
	}
}
