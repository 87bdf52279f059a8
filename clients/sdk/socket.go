// Package sdk is the Go client of luc. It starts the daemon when needed, makes
// typed calls, and follows a session's events across restarts of the daemon.
package sdk

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// Options say how to reach the daemon. The zero value suits most programs.
type Options struct {
	// Client names the program to the other clients of a session.
	Client api.ClientInfo
	// Capabilities are as in initialize.
	Capabilities []string
	// Dir is the default directory of new sessions. Default: this process's.
	Dir string
	// Environ, as KEY=value, says where the daemon is, and is the environment
	// of this client's turns. Default: this process's.
	Environ []string
	// Executable is the luc that is started as the daemon. Default: luc on PATH.
	Executable string
	// Build, if set, is that of Executable. An older daemon is then replaced if
	// it is idle.
	Build api.Build
	// ShareEnviron gives a daemon that this client starts all of Environ, keys
	// included, for the clients that send none.
	ShareEnviron bool
	// NoStart makes a missing daemon ErrNotRunning.
	NoStart bool
	// Remote, if set, is the ssh destination of the machine whose daemon is meant.
	// Dir and every other path are then that machine's, and Dir defaults to where
	// ssh lands. Turns get the environment of a login there, and Environ is only
	// that of ssh.
	Remote string
	// RemoteExecutable is the luc of that machine. Default: luc on its PATH.
	RemoteExecutable string
	// Reclaims promises that this client repeats, at least once a minute, the key of
	// each turn that it has started with CancelOnDisconnect. With Remote, such a turn
	// then outlives a dropped link for as long as the client tries to connect again.
	Reclaims bool
	// Notice, if set, receives what the user should be told.
	Notice func(string)

	anyProtocol bool // the client needs only what every version has
	keepDaemon  bool // whether to replace it has been settled
	quiet       bool // the daemon's own notices are not passed on
}

// ErrNotRunning says that no daemon is there.
var ErrNotRunning = errors.New("the luc daemon is not running")

func (o Options) environment() map[string]string {
	if o.Environ == nil {
		return wire.Variables(os.Environ())
	}
	return wire.Variables(o.Environ)
}

func (o Options) places() (wire.Places, error) {
	env := o.environment()
	return wire.Locate(func(name string) string { return env[name] })
}

func (o Options) tell(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(fmt.Sprintf(format, args...))
	}
}

// Socket is a bare connection on which initialize has been called. It is for
// programs that relay messages; others use Dial.
type Socket struct {
	// Daemon is the result of initialize.
	Daemon api.Initialized

	conn   transport
	reader *wire.Reader
}

// transport is a unix socket or a tunnel.
type transport interface {
	io.WriteCloser
	CloseWrite() error
	SetDeadline(time.Time) error
}

// umask can only be read by setting it, so that is done once, and to a strict one.
var umask = sync.OnceValue(func() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return mask
})

// maxIncoming is far above any message that a daemon sends.
const maxIncoming = 1 << 30

func open(ctx context.Context, o Options, places wire.Places) (*Socket, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: places.Socket(), Net: "unix"})
	if err != nil {
		return nil, err
	}
	s := &Socket{conn: conn, reader: wire.NewReader(conn, wire.Lines, maxIncoming)}
	params := api.InitializeParams{Protocol: api.Protocol, Client: o.Client, Capabilities: o.Capabilities, Cwd: o.Dir, Umask: new(umask())}
	params.Env, params.EnvBytes = splitByEncoding(o.environment())
	if o.anyProtocol {
		params.Protocol = 0
	}
	if params.Cwd == "" {
		params.Cwd, _ = os.Getwd() // without one, a session needs its cwd named
	}
	if _, err = wire.CheckPeer(conn); err == nil {
		s.Daemon, err = exchange(ctx, s, api.Initialize, params)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return s, nil
}

// splitByEncoding takes out the variables whose bytes JSON would replace.
func splitByEncoding(env map[string]string) (text map[string]string, encoded []string) {
	for name, value := range env {
		if entry := name + "=" + value; !utf8.ValidString(entry) {
			encoded = append(encoded, base64.StdEncoding.EncodeToString([]byte(entry)))
			delete(env, name)
		}
	}
	return env, encoded
}

// Send writes one message, which must hold no newline.
func (s *Socket) Send(message []byte) error {
	_, err := (&net.Buffers{message, []byte("\n")}).WriteTo(s.conn)
	return err
}

// Receive reads the next message.
func (s *Socket) Receive() ([]byte, error) { return s.reader.Next() }

// CloseWrite says that nothing more will be sent. The daemon answers what is
// open and then hangs up.
func (s *Socket) CloseWrite() error { return s.conn.CloseWrite() }

// Close ends the connection.
func (s *Socket) Close() error { return s.conn.Close() }

// exchange makes a call on a socket that nothing else uses.
func exchange[P, R any](ctx context.Context, s *Socket, m api.Method[P, R], params P) (result R, err error) {
	defer context.AfterFunc(ctx, func() { _ = s.conn.SetDeadline(time.Now()) })()
	request, err := api.Encode(map[string]any{"jsonrpc": "2.0", "id": 0, "method": m.Name, "params": params})
	if err != nil {
		return result, err
	}
	if err := s.Send(request); err != nil {
		return result, lost(err)
	}
	for {
		message, err := s.Receive()
		if err != nil {
			return result, lost(err)
		}
		if _, _, isNotice := wire.ParseNotice(message); isNotice {
			continue
		}
		response := struct {
			Result *R
			Error  *api.Error
		}{Result: &result}
		if err := json.Unmarshal(message, &response); err != nil || response.Error == nil {
			return result, err
		}
		return result, response.Error
	}
}

func lost(cause error) error {
	return api.Errorf(api.CodeUnavailable, "the connection to the luc daemon was lost (%v); `luc daemon logs` may say why", cause)
}
