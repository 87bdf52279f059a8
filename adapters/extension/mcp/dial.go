package mcp

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxMessage bounds one message from a server, on every transport.
	maxMessage = 32 << 20
	// handshakeVersion is the last version of the protocol that starts with an initialize
	// request. It is tried first, because older servers may hang or exit on the request
	// that later versions start with.
	handshakeVersion = "2025-11-25"
)

// dial opens a session with the server. All that it opens is closed when c ends.
func (s *server) dial(c *connection) (*sdk.ClientSession, error) {
	if s.unsetErr != nil {
		return nil, s.unsetErr
	}
	transport, err := s.transport(c)
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "luc", Version: s.pool.options.Version}, &sdk.ClientOptions{
		Capabilities:             &sdk.ClientCapabilities{RootsV2: &sdk.RootCapabilities{}}, //nolint:staticcheck // servers still ask for roots
		ElicitationHandler:       s.elicit,
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { s.requestRefresh(c) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { s.requestRefresh(c) },
	})
	root := url.URL{Scheme: "file", Path: s.workspace}
	client.AddRoots(&sdk.Root{URI: root.String(), Name: filepath.Base(s.workspace)}) //nolint:staticcheck // as above
	first := transport
	if s.Type == stdio {
		first = stdioTransport{server: s, conn: c, hasFallback: true}
	}
	session, err := client.Connect(c.alive, closingTransport{first, s.pool}, &sdk.ClientSessionOptions{ProtocolVersion: handshakeVersion})
	if refusesHandshake(err) {
		return client.Connect(c.alive, closingTransport{transport, s.pool}, nil)
	}
	return session, err
}

// refusesHandshake reports whether an error may mean that the server speaks only a later version.
func refusesHandshake(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && slices.Contains([]int64{sdk.CodeUnsupportedProtocolVersion, sdk.CodeHeaderMismatch,
		jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams, jsonrpc.CodeInvalidRequest}, refusal.Code)
}

func (s *server) transport(c *connection) (sdk.Transport, error) {
	if s.Type == stdio {
		return stdioTransport{server: s, conn: c}, nil
	}
	roundTripper, err := newRoundTripper(c.alive, s)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: roundTripper}
	if s.Type == legacySSE {
		return &sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: maxMessage}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: maxMessage}, nil
}

// closingTransport closes its connection when the context of Connect ends. A session's
// own Close would wait for the calls under way.
type closingTransport struct {
	sdk.Transport
	pool *Pool
}

func (t closingTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	t.pool.work.Go(func() {
		<-ctx.Done()
		conn.Close()
	})
	return conn, nil
}
