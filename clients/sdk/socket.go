package sdk

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// maxIncomingBytes is far above the size of any message that a daemon sends.
const maxIncomingBytes = 1 << 30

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

// openSocket makes one attempt to connect to the local daemon and call initialize.
func openSocket(ctx context.Context, o Options, places wire.Places) (*Socket, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: places.Socket(), Net: "unix"})
	if err != nil {
		return nil, err
	}
	if _, err := wire.CheckPeer(conn); err != nil {
		_ = conn.Close()
		return nil, err
	}
	s := &Socket{conn: conn, reader: wire.NewReader(conn, wire.Lines, maxIncomingBytes)}
	s.Daemon, err = roundTrip(ctx, s, api.Initialize, initializeParams(o))
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return s, nil
}

func initializeParams(o Options) api.InitializeParams {
	params := api.InitializeParams{
		Protocol:     api.Protocol,
		Client:       o.Client,
		Capabilities: o.Capabilities,
		Cwd:          o.Dir,
		Umask:        new(umask()),
	}
	params.Env, params.EnvBytes = splitByEncoding(o.environment())
	if o.anyProtocol {
		params.Protocol = 0
	}
	if params.Cwd == "" {
		params.Cwd, _ = os.Getwd() // If this fails, each session needs its cwd named.
	}
	return params
}

// umask returns the umask of this process. A umask can only be read by setting it,
// so that is done once, and to a strict value.
var umask = sync.OnceValue(func() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return mask
})

// splitByEncoding takes the variables that are not UTF-8 out of env and returns them
// in base64, because JSON would replace their bytes.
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
	line := net.Buffers{message, []byte("\n")}
	_, err := line.WriteTo(s.conn)
	return err
}

// Receive reads the next message.
func (s *Socket) Receive() ([]byte, error) { return s.reader.Next() }

// AwaitRecovery returns once the daemon has settled all that the last one left open. It is for a
// socket on which nothing else is under way.
func (s *Socket) AwaitRecovery(ctx context.Context) error {
	_, err := roundTrip(ctx, s, api.ApprovalList, api.ApprovalFilter{}) // it is answered only then
	return err
}

// CloseWrite says that nothing more will be sent. The daemon answers the open
// requests and then hangs up.
func (s *Socket) CloseWrite() error { return s.conn.CloseWrite() }

// Close ends the connection.
func (s *Socket) Close() error { return s.conn.Close() }

// interrupt makes every read and write fail, including those that are under way.
func (s *Socket) interrupt() { _ = s.conn.SetDeadline(time.Now()) }

// awaitHangUp discards messages until the daemon hangs up or ctx ends, and closes the socket.
func (s *Socket) awaitHangUp(ctx context.Context) {
	defer s.Close()
	stop := context.AfterFunc(ctx, s.interrupt)
	defer stop()
	for {
		if _, err := s.Receive(); err != nil {
			return
		}
	}
}

// roundTrip makes a call on a socket that nothing else is using. It reads no further
// than the response, so the messages after that are left for Receive. A jsonrpc2.Conn
// would read on and take them.
func roundTrip[P, R any](ctx context.Context, s *Socket, method api.Method[P, R], params P) (R, error) {
	stop := context.AfterFunc(ctx, s.interrupt)
	defer stop()

	var result R
	request := jsonrpc2.Request{Method: method.Name}
	if err := request.SetParams(params); err != nil {
		return result, err
	}
	message, err := api.Encode(request)
	if err != nil {
		return result, err
	}
	if err := s.Send(message); err != nil {
		return result, connectionLost(err)
	}
	response, err := s.nextResponse()
	if err != nil {
		return result, err
	}
	if response.Error != nil {
		return result, toAPIError(response.Error)
	}
	if response.Result != nil {
		err = json.Unmarshal(*response.Result, &result)
	}
	return result, err
}

// nextResponse skips notifications and returns the first other message.
func (s *Socket) nextResponse() (*jsonrpc2.Response, error) {
	for {
		message, err := s.Receive()
		if err != nil {
			return nil, connectionLost(err)
		}
		if _, _, isNotice := wire.ParseNotice(message); isNotice {
			continue
		}
		response := new(jsonrpc2.Response)
		return response, json.Unmarshal(message, response)
	}
}

func toAPIError(err *jsonrpc2.Error) error {
	return &api.Error{Code: api.Code(err.Code), Message: err.Message}
}

func connectionLost(cause error) error {
	return api.Errorf(api.CodeUnavailable, "the connection to the luc daemon was lost (%v); `luc daemon logs` may say why", cause)
}
