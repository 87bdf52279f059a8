// Package tunnel carries one connection through `ssh HOST luc rpc --relay`. It
// holds what both ends share, and is no part of the public API.
//
// The near end sends a Hello. The far end sends Replies until it is ready or has
// failed. From then on both pass on the messages of the protocol, one a line.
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
	// End is the line by which the near end says that it will send no more, and
	// still waits for answers.
	End = "end"
	// Gone is the line which says that a near end with a lease has ended for good.
	// Without that line, the end of input may be a dropped link.
	Gone = "gone"
	// mark tells a Reply from what the start-up files of a shell print.
	mark     = "luc relay: "
	maxHello = 1 << 20
)

// Hello says what the near end wants. It travels as data, so the remote shell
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
	// cancel_on_disconnect outlive the near end's last message, unless it is Gone.
	LeaseMS int64 `json:"lease_ms,omitempty"`
}

// Reply is the last one if it is Ready, NotRunning or has an Error.
type Reply struct {
	Notice     string          `json:"notice,omitempty"`
	Ready      bool            `json:"ready,omitempty"`
	Daemon     api.Initialized `json:"daemon,omitzero"`
	NotRunning bool            `json:"not_running,omitempty"`
	Error      *api.Error      `json:"error,omitempty"`
}

// ReadHello reads no further than the Hello: the rest may be another program's.
func ReadHello(in io.Reader) (hello Hello, err error) {
	var line []byte
	for c := make([]byte, 1); c[0] != '\n' && len(line) < maxHello; line = append(line, c[0]) {
		if _, err := io.ReadFull(in, c); err != nil {
			return hello, err
		}
	}
	err = json.Unmarshal(line, &hello)
	return hello, err
}

// Write sends the reply.
func (r Reply) Write(out io.Writer) error {
	line, err := api.Encode(r)
	if err == nil {
		_, err = io.WriteString(out, "\n"+mark+string(line)+"\n")
	}
	return err
}

func readReply(in *bufio.Reader) (reply Reply, err error) {
	for {
		line, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return reply, err
		}
		if text, marked := bytes.CutPrefix(line, []byte(mark)); marked {
			err = json.Unmarshal(text, &reply)
			return reply, err
		}
	}
}

// WholeLines turns the end of r into an error, so that a line that was cut
// short with the link does not pass for a last message.
func WholeLines(r io.Reader) io.Reader { return io.MultiReader(r, cut{}) }

type cut struct{}

func (cut) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }
