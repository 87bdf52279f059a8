package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

func TestOutboxKeepsOrderAndDrainsAfterClose(t *testing.T) {
	o := NewOutbox(1 << 20)
	var got, want bytes.Buffer
	for i := range 1000 {
		n := fmt.Append(nil, i)
		o.Push(n)
		o.Notify("m", n)
		fmt.Fprintf(&want, "%s\n%s\n", n, Notice("m", n))
	}
	o.Close()
	o.Push([]byte("late"))
	if err := o.Drain(&got); err != nil || got.String() != want.String() {
		t.Errorf("%v, %.200s", err, &got)
	}
}

func TestOutboxWithAStalledPeer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, room, drained := NewOutbox(1000), make(chan bool, 1), make(chan error)
		r, w := io.Pipe()
		go func() { drained <- o.Drain(w) }()
		fill := func() (n int) {
			for ; o.Notify("m", bytes.Repeat([]byte("1"), 100-len(Notice("m", nil))-1)); n++ {
			}
			go func() { room <- o.WaitForRoom() }()
			synctest.Wait()
			return n
		}
		if n := fill(); n != 10 || len(room) > 0 {
			t.Fatalf("1000 bytes hold %d messages of 100; room: %v", n, len(room) > 0)
		}
		o.Push([]byte("owed"))
		got := make([]byte, 1005)
		if _, err := io.ReadFull(r, got); err != nil || !strings.HasSuffix(string(got), "}\nowed\n") || !<-room {
			t.Fatalf("%v, %s", err, got)
		}
		synctest.Wait()
		if !o.Notify("m", make([]byte, 5000)) || fill() == 0 {
			t.Error("one large message filled the queue")
		}
		r.Close()
		if err := <-drained; !errors.Is(err, io.ErrClosedPipe) || <-room {
			t.Errorf("after the peer left: %v", err)
		}
	})
}
