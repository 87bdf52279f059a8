// Package tunnel carries one connection through `ssh HOST luc rpc --relay`. It
// holds what both ends share, and is no part of the public API.
//
// The local end sends a Hello. The remote end sends Replies until it is ready or has
// failed. From then on both pass on the messages of the protocol, one a line.
//
// Quote does not use syntax.Quote of mvdan.cc/sh, which quotes for scripts in a known
// dialect. Our words go to a login shell that may be fish, or are pasted into an
// interactive shell, which would expand the "!" that syntax.Quote leaves bare or in
// double quotes.
package tunnel

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/luc-harness/luc/api"
)

const (
	// End is the line by which the local end says that it will send no more, and
	// still waits for answers.
	End = "end"
	// Gone is the line which says that a local end with a lease has ended for good.
	// Without that line, the end of input may be a dropped link.
	Gone = "gone"
	// replyPrefix tells a Reply from what the start-up files of a shell print.
	replyPrefix   = "luc relay: "
	maxHelloBytes = 1 << 20
)

// Hello says what the local end wants. It travels as data, so the remote shell
// sees nothing of it.
type Hello struct {
	// Dir is the directory to work in, from where ssh lands; ~ is the home there.
	Dir string `json:"dir,omitempty"`
	// Args, if set, ask for this luc command in place of a connection.
	Args         []string       `json:"args,omitempty"`
	Client       api.ClientInfo `json:"client,omitzero"`
	Capabilities []string       `json:"capabilities,omitempty"`
	NoStart      bool           `json:"no_start,omitempty"`
	ShareEnviron bool           `json:"share_environ,omitempty"`
	// Replace allows an older daemon to be replaced, if it is idle.
	Replace bool `json:"replace,omitempty"`
	// Stopped says to wait until someone else starts the daemon.
	Stopped bool `json:"stopped,omitempty"`
	// LeaseMS, if set, is how long the turns that were started with
	// cancel_on_disconnect outlive the local end's last message, unless it is Gone.
	LeaseMS int64 `json:"lease_ms,omitempty"`
}

// Reply is a line that the remote end sends during the handshake. The handshake
// ends with a Reply that is Ready or NotRunning, or has an Error.
type Reply struct {
	Notice     string          `json:"notice,omitempty"`
	Ready      bool            `json:"ready,omitempty"`
	Daemon     api.Initialized `json:"daemon,omitzero"`
	NotRunning bool            `json:"not_running,omitempty"`
	Error      *api.Error      `json:"error,omitempty"`
}

// ReadHello reads the first line of in. It reads byte by byte, because the rest
// of the input may be for another program.
func ReadHello(in io.Reader) (Hello, error) {
	var line []byte
	next := make([]byte, 1)
	for next[0] != '\n' && len(line) < maxHelloBytes {
		if _, err := io.ReadFull(in, next); err != nil {
			return Hello{}, err
		}
		line = append(line, next[0])
	}
	var hello Hello
	err := json.Unmarshal(line, &hello)
	return hello, err
}

// Write sends the reply on a line of its own.
func (r Reply) Write(out io.Writer) error {
	line, err := api.Encode(r)
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, "\n"+replyPrefix+string(line)+"\n")
	return err
}

// readReply returns the next Reply, and skips whatever else the login prints.
func readReply(in *bufio.Reader) (Reply, error) {
	for {
		line, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return Reply{}, err
		}
		if text, isReply := bytes.CutPrefix(line, []byte(replyPrefix)); isReply {
			var reply Reply
			err := json.Unmarshal(text, &reply)
			return reply, err
		}
	}
}

// WholeLines turns the end of r into an error, so that a line that was cut
// short with the link does not pass for a last message.
func WholeLines(r io.Reader) io.Reader { return io.MultiReader(r, unexpectedEOF{}) }

type unexpectedEOF struct{}

func (unexpectedEOF) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }
