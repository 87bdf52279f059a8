// Package bridge relays JSON-RPC between stdio and the daemon. When the daemon
// goes away it connects again and restores what the client had set up, so that
// an editor sees one connection.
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

// maxFruitless bounds the connections in a row that bring no message.
const maxFruitless = 20

type bridge struct {
	options sdk.Options
	daemon  api.Initialized

	output  sync.Mutex
	out     io.Writer
	framing wire.Framing

	// sending is held while writing to the socket, which may block. Receiving
	// never needs it.
	sending sync.Mutex

	mu     sync.Mutex
	ledger ledger
	socket *sdk.Socket   // nil between two connections
	ended  bool          // the input has
	input  chan struct{} // signalled when either of those may call for action
	undone error         // why some of the input has not been served
}

// Run relays until the input has ended and every request in it is answered. It
// fails if the input could not be read to its end, or the daemon gave no answer.
func Run(ctx context.Context, o sdk.Options, in io.Reader, out io.Writer) error {
	socket, err := sdk.Connect(ctx, o)
	if err != nil {
		return err
	}
	o.Build = api.Build{} // replacing the daemon was settled just now
	b := &bridge{options: o, daemon: socket.Daemon, out: out, socket: socket, ledger: newLedger(), input: make(chan struct{}, 1)}
	go b.relayInput(wire.NewReader(in, wire.Detect, socket.Daemon.MaxMessageBytes))
	for fruitless := 0; fruitless < maxFruitless; fruitless++ {
		received, stopped, err := b.relayOutput(socket)
		if received {
			fruitless = 0
		}
		if err != nil {
			return err
		}
		if socket, err = b.reconnect(ctx, stopped); socket == nil {
			return errors.Join(err, b.failOpenRequests(everything), b.unfinished())
		}
	}
	return errors.Join(errors.New("the luc daemon keeps dying; `luc daemon logs` may say why"), b.failOpenRequests(everything))
}

func (b *bridge) relayInput(in *wire.Reader) {
	for {
		message, err := in.Next()
		b.output.Lock()
		b.framing = in.Framing()
		b.output.Unlock()
		if _, refused := errors.AsType[*api.Error](err); refused {
			_ = b.write(wire.Failure(nil, err)) // relayOutput meets a broken output too
			continue
		}
		if err != nil && !errors.Is(err, io.EOF) {
			b.noteUnfinished(fmt.Errorf("cannot read standard input to its end: %w", err))
		}
		b.send(oneLine(without(localFields(b.options), message)), err != nil)
		if err != nil {
			return
		}
	}
}

func (b *bridge) noteUnfinished(why error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.undone = why
}

func (b *bridge) unfinished() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.undone
}

// oneLine puts tabs for line ends: both are blanks between tokens and errors
// inside a string, so the message means the same.
func oneLine(message []byte) []byte {
	for i, c := range message {
		if c == '\n' || c == '\r' {
			message[i] = '\t'
		}
	}
	text := bytes.TrimPrefix(bytes.TrimSpace(message), []byte("\ufeff"))
	if len(text) == 0 || string(text) == tunnel.End || string(text) == tunnel.Gone {
		return []byte("?") // these are no JSON either, and get that answer
	}
	return message
}

// send ignores errors: relayOutput notices the loss, and the ledger has the message.
func (b *bridge) send(message []byte, end bool) {
	b.sending.Lock()
	defer b.sending.Unlock()
	b.mu.Lock()
	socket := b.socket
	if b.ended = end; !end {
		b.ledger.sent(message, b.daemon.MaxJSONDepth, socket != nil)
	}
	b.mu.Unlock()
	switch {
	case socket == nil:
		select {
		case b.input <- struct{}{}:
		default:
		}
	case end:
		_ = socket.CloseWrite()
	default:
		_ = socket.Send(message)
	}
}

// relayOutput runs until the daemon hangs up. Its error is the output's.
func (b *bridge) relayOutput(socket *sdk.Socket) (received, stopped bool, err error) {
	defer socket.Close()
	for {
		message, err := socket.Receive()
		if err != nil {
			return received, stopped, nil
		}
		method, _, _ := wire.ParseNotice(message)
		stopped = stopped || method == api.StoppingNotice.Name
		b.mu.Lock()
		forClient := b.ledger.received(message)
		b.mu.Unlock()
		if forClient {
			received = true
			if err := b.write(message); err != nil {
				return received, stopped, err
			}
		}
	}
}

func (b *bridge) write(message []byte) error {
	b.output.Lock()
	defer b.output.Unlock()
	_, err := b.out.Write(b.framing.Frame(message))
	return err
}
