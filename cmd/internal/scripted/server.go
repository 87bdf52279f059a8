// Package scripted is a model that says what a script tells it to. It listens
// on loopback and speaks Anthropic's Messages, and OpenAI's Chat Completions and
// Responses.
//
// It shares no code with the providers, so it can check them.
package scripted

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Wire is a vendor's protocol.
type Wire string

// The protocols that a Server speaks.
const (
	Anthropic Wire = "anthropic"
	Chat      Wire = "chat"
	Responses Wire = "responses"
)

// The key and the model name in Env. The server accepts any key and any model.
const (
	Key   = "sk-scripted-0123456789abcdefghij"
	Model = "scripted-model"
)

const maxRequest = 256 << 20

// Request is what a client sent.
type Request struct {
	Wire Wire
	// Host is the server that the client believes it is speaking to.
	Host string
	// Path is the URL's path, without the query.
	Path   string
	Header http.Header
	Body   []byte
	// Received is the time at which the last byte had been read.
	Received time.Time
	// Context ends when the client disconnects or the reply is over.
	Context context.Context
}

// Server is a running scripted model.
type Server struct {
	// URL is the server's root, such as http://127.0.0.1:40123.
	URL string

	script       func(*Request) Reply
	http         *http.Server
	lastID       atomic.Int64
	lastResponse atomic.Int64
	stopped      chan struct{}
	cache        atomic.Pointer[Cache]

	mu       sync.Mutex
	refusals []string
}

// Start serves script on a free port. The script may be called concurrently.
func Start(script func(*Request) Reply) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted model: %w", err)
	}
	s := &Server{URL: "http://" + listener.Addr().String(), script: script, stopped: make(chan struct{})}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve)}
	go func() {
		defer close(s.stopped)
		_ = s.http.Serve(listener) // Serve returns only on Close.
	}()
	return s, nil
}

// Close drops every connection, which also ends replies that are held.
func (s *Server) Close() {
	_ = s.http.Close()
	<-s.stopped
}

// Env returns the KEY=value entries that make luc use this server.
func (s *Server) Env(wire Wire) []string {
	if wire == Anthropic {
		return []string{"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key, "ANTHROPIC_MODEL=" + Model}
	}
	env := []string{"OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + Key, "OPENAI_MODEL=" + Model}
	if wire == Responses {
		env = append(env, "OPENAI_WIRE=responses")
	}
	return env
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	req := &Request{Host: r.Host, Path: r.URL.Path, Header: r.Header, Context: r.Context()}
	switch {
	case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/v1/messages"):
		req.Wire = Anthropic
	case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/chat/completions"):
		req.Wire = Chat
	case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/responses"):
		req.Wire = Responses
	default:
		http.NotFound(w, r)
		return
	}

	expected := min(max(r.ContentLength, 0), maxRequest)
	body := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequest)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	req.Body = body.Bytes()
	req.Received = time.Now()

	reply := s.answer(req)
	if reply.Drop {
		panic(http.ErrAbortHandler)
	}
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	out := &stream{w: w, gone: r.Context().Done(), reply: reply}
	if reply.Status != 0 {
		out.sendError()
	} else if !out.play(s.formatFor(req)) {
		return
	}
	if reply.Done != nil {
		out.flush()
		reply.Done()
	}
}

// answer returns the script's reply. The script does not see a request that breaks a rule of its vendor.
func (s *Server) answer(req *Request) Reply {
	signature, err := req.checkVendor()
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.refusals = append(s.refusals, err.Error())
		return refusal(err)
	}
	reply := s.script(req)
	reply.signature = signature
	reply.Calls = s.withIDs(reply.Calls)
	cache := s.cache.Load()
	if cache != nil && reply.Status == 0 && !reply.Drop {
		usage := cache.use(req)
		reply.Usage = cmp.Or(reply.Usage, &usage)
	}
	return req.asVendorSends(reply)
}

// Refusals returns the reasons for which requests were refused before the script saw them.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) formatFor(req *Request) format {
	switch req.Wire {
	case Anthropic:
		return &anthropicFormat{serial: s.lastResponse.Add(1)}
	case Responses:
		return &responsesFormat{serial: s.lastResponse.Add(1)}
	}
	return &chatFormat{asOpenRouter: req.modelMatches(`^anthropic/claude`), asLiteLLM: req.modelMatches(`^claude`)}
}

// withIDs gives each call an id. It returns a copy, because a script may return the same slice again.
func (s *Server) withIDs(calls []Call) []Call {
	named := make([]Call, len(calls))
	for i, call := range calls {
		if call.ID == "" {
			call.ID = fmt.Sprintf("call_%d", s.lastID.Add(1))
		}
		named[i] = call
	}
	return named
}
