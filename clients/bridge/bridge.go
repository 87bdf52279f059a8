// Package bridge relays JSON-RPC between stdio and the daemon. When the daemon
// goes away it connects again and restores what the client had set up, so that
// an editor sees one connection.
//
// The bridge matches responses to requests by itself. It passes on the client's own
// bytes, ids and batches, valid or not, which a jsonrpc2.Conn would encode anew or hang up on.
package bridge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/sdk/tunnel"
	"github.com/luc-harness/luc/rpc/wire"
)

// maxSilentConnections is how many connections in a row may end without a message for the client.
const maxSilentConnections = 20

type bridge struct {
	options sdk.Options
	// daemon describes the first daemon. Its limits stand for those of its successors.
	daemon api.Initialized
	out    *output
	// newInput is signalled when a message arrives, or the input ends, while there is no socket.
	newInput chan struct{}

	// sending is held while writing to the socket, which may block. Receiving
	// never needs it.
	sending sync.Mutex

	mu    sync.Mutex
	state *clientState
	// socket is nil between two connections.
	socket     *sdk.Socket
	inputEnded bool
	// failure says why some of the input has not been served.
	failure error
}

// Run relays until the input has ended and every request in it is answered. It
// fails if the input could not be read to its end, or the daemon gave no answer.
func Run(ctx context.Context, o sdk.Options, in io.Reader, out io.Writer) error {
	socket, err := sdk.Connect(ctx, o)
	if err != nil {
		return err
	}
	o.Build = api.Build{} // Connect has just decided whether to replace the daemon.
	b := &bridge{
		options:  o,
		daemon:   socket.Daemon,
		out:      &output{writer: out},
		newInput: make(chan struct{}, 1),
		state:    newClientState(),
		socket:   socket,
	}
	go b.relayInput(wire.NewReader(in, wire.Detect, socket.Daemon.MaxMessageBytes))
	for silent := 0; silent < maxSilentConnections; silent++ {
		relayed, stopped, err := b.relayOutput(socket)
		if err != nil {
			return err
		}
		if relayed {
			silent = 0
		}
		socket, err = b.reconnect(ctx, stopped)
		if socket == nil {
			outputErr := b.failPending(everything)
			return errors.Join(err, outputErr, b.lastFailure())
		}
	}
	outputErr := b.failPending(everything)
	return errors.Join(errors.New("the luc daemon keeps dying; `luc daemon logs` may say why"), outputErr)
}

// relayInput sends the client's messages to the daemon until the input ends.
func (b *bridge) relayInput(in *wire.Reader) {
	local := localFields(b.options)
	for {
		message, err := in.Next()
		b.out.setFraming(in.Framing())
		if _, refused := errors.AsType[*api.Error](err); refused {
			_ = b.out.write(wire.Failure(nil, err)) // relayOutput notices a broken output too.
			continue
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				b.recordFailure(fmt.Errorf("cannot read standard input to its end: %w", err))
			}
			b.endInput()
			return
		}
		b.send(oneLine(withoutFields(message, local)))
	}
}

// oneLine replaces line ends with tabs. Both are white space between tokens and
// errors inside a string, so the message means the same.
func oneLine(message []byte) []byte {
	for i, c := range message {
		if c == '\n' || c == '\r' {
			message[i] = '\t'
		}
	}
	// The next reader would skip a blank line, and a tunnel would act on its own two
	// words, with or without a BOM. None of these is JSON, so each must get a parse error.
	text := string(bytes.TrimPrefix(bytes.TrimSpace(message), []byte("\ufeff")))
	if text == "" || text == tunnel.End || text == tunnel.Gone {
		return []byte("?")
	}
	return message
}

// send passes a message to the daemon, or keeps it for the next connection. It ignores
// a failed write: relayOutput notices the loss, and the state has the message.
func (b *bridge) send(message []byte) {
	b.sending.Lock()
	defer b.sending.Unlock()
	b.mu.Lock()
	socket := b.socket
	b.state.noteSent(message, b.daemon.MaxJSONDepth, socket != nil)
	b.mu.Unlock()
	if socket == nil {
		b.signalInput()
		return
	}
	_ = socket.Send(message)
}

// endInput tells the daemon, now or on the next connection, that no more messages will come.
func (b *bridge) endInput() {
	b.sending.Lock()
	defer b.sending.Unlock()
	b.mu.Lock()
	socket := b.socket
	b.inputEnded = true
	b.mu.Unlock()
	if socket == nil {
		b.signalInput()
		return
	}
	_ = socket.CloseWrite()
}

func (b *bridge) signalInput() {
	select {
	case b.newInput <- struct{}{}:
	default:
	}
}

// relayOutput passes the daemon's messages to the client until the daemon hangs up.
// It reports whether it relayed any, and whether the daemon was stopped on purpose.
// An error means that the output is broken.
func (b *bridge) relayOutput(socket *sdk.Socket) (relayed, stopped bool, err error) {
	defer socket.Close()
	for {
		message, err := socket.Receive()
		if err != nil {
			return relayed, stopped, nil
		}
		if method, _, _ := wire.ParseNotice(message); method == api.StoppingNotice.Name {
			stopped = true
		}
		b.mu.Lock()
		forClient := b.state.noteReceived(message)
		b.mu.Unlock()
		if !forClient {
			continue
		}
		relayed = true
		if err := b.out.write(message); err != nil {
			return relayed, stopped, err
		}
	}
}

func (b *bridge) recordFailure(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failure = err
}

func (b *bridge) lastFailure() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failure
}

// output writes messages to the client, framed as the client frames its own.
type output struct {
	mu      sync.Mutex
	writer  io.Writer
	framing wire.Framing
}

func (o *output) setFraming(framing wire.Framing) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.framing = framing
}

func (o *output) write(messages ...[]byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, message := range messages {
		if _, err := o.writer.Write(o.framing.Frame(message)); err != nil {
			return err
		}
	}
	return nil
}
