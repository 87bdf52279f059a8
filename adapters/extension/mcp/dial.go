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
	// handshakeVersion is the last that starts with initialize. It is tried first,
	// because older servers may hang or exit on the request that later ones start with.
	handshakeVersion = "2025-11-25"
)

// dial connects. All that it opens ends with the link.
func (s *server) dial(l *link) (*sdk.ClientSession, error) {
	if s.unset != nil {
		return nil, s.unset
	}
	transport, err := s.transport(l)
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "luc", Version: s.pool.options.Version}, &sdk.ClientOptions{
		Capabilities:             &sdk.ClientCapabilities{RootsV2: &sdk.RootCapabilities{}}, //nolint:staticcheck // servers still ask for roots
		ElicitationHandler:       s.elicit,
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { s.listsChanged(l) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { s.listsChanged(l) },
	})
	root := url.URL{Scheme: "file", Path: s.workspace}
	client.AddRoots(&sdk.Root{URI: root.String(), Name: filepath.Base(s.workspace)}) //nolint:staticcheck // as above
	transport = boundTransport{transport, s.pool}
	session, err := client.Connect(l.alive, transport, &sdk.ClientSessionOptions{ProtocolVersion: handshakeVersion})
	if refusesHandshake(err) {
		return client.Connect(l.alive, transport, nil)
	}
	return session, err
}

func refusesHandshake(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && slices.Contains([]int64{sdk.CodeUnsupportedProtocolVersion, sdk.CodeHeaderMismatch,
		jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams, jsonrpc.CodeInvalidRequest}, refusal.Code)
}

func (s *server) transport(l *link) (sdk.Transport, error) {
	if s.Type == stdio {
		return stdioTransport{s, l}, nil
	}
	remote, err := newRemote(l.alive, s)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: remote}
	if s.Type == legacySSE {
		return &sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: maxMessage}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: maxMessage}, nil
}

// boundTransport closes a connection when the context of Connect ends. A session's
// own Close would wait for the calls under way.
type boundTransport struct {
	sdk.Transport
	pool *Pool
}

func (t boundTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err == nil {
		t.pool.work.Go(func() {
			<-ctx.Done()
			conn.Close()
		})
	}
	return conn, err
}
