package tunnel

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/luc-harness/luc/rpc/wire"
)

func TestALineThatIsCutShortIsNoMessage(t *testing.T) {
	in := wire.NewReader(WholeLines(strings.NewReader("{}\n{\"cut")), wire.Lines, 100)
	if whole, err := in.Next(); string(whole) != "{}" || err != nil {
		t.Fatalf("got %q, %v", whole, err)
	}
	if cut, err := in.Next(); err == nil {
		t.Fatalf("got %q", cut)
	}
}

func TestWhatFollowsAHelloIsLeftUnread(t *testing.T) {
	in := strings.NewReader(`{"dir":"d"}` + "\nthe rest")
	hello, err := ReadHello(in)
	if rest, _ := io.ReadAll(in); hello.Dir != "d" || err != nil || string(rest) != "the rest" {
		t.Fatalf("got %+v, %v, and then %q", hello, err, rest)
	}
}

func FuzzHandshake(f *testing.F) {
	f.Add("motd\r\n{\"ready\":false}\n" + strings.Repeat("x", 5000))
	f.Fuzz(func(t *testing.T, noise string) {
		_, _ = ReadHello(strings.NewReader(noise))
		stream := bytes.NewBufferString(noise)
		_ = Reply{Notice: "hi"}.Write(stream)
		if reply, err := readReply(bufio.NewReader(stream)); !strings.Contains(noise, replyPrefix) && (err != nil || reply.Notice != "hi") {
			t.Fatalf("after %q: %+v, %v", noise, reply, err)
		}
	})
}
