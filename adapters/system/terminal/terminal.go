// Package terminal gives a job a pseudo-terminal, and turns what the job draws there into
// lines of text for the model and screens for a person.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/api"
)

const (
	defaultColumns, defaultRows = 120, 40
	// promptSilence is how long a program that shows a prompt must be silent to count as waiting.
	promptSilence = 200 * time.Millisecond
	// maxUnread is how many pieces of input may wait for the program to read them.
	maxUnread = 256
	// After floodBytes of output, a pause between reads keeps a flood from taking a core.
	floodBytes = 4 << 20
)

var errEnded = errors.New("the job has ended")

// Terminal implements tool.Terminal. It is safe for concurrent use.
type Terminal struct {
	master *os.File
	input  chan []byte
	// drained is closed when no more output will be read, and closed when Close is done.
	drained, closed chan struct{}

	mu     sync.Mutex
	screen *screen
	// version counts the changes of the screen. changed is closed and replaced at each.
	version uint64
	changed chan struct{}
	// activeAt is when the program last printed or was typed to. answered says that the
	// printing came last.
	activeAt time.Time
	answered bool
}

// Open returns a terminal whose finished lines go to log, and the end that a program is to
// get. The caller closes that end once the program has started, and must call Close.
func Open(log io.Writer) (t *Terminal, programEnd *os.File, err error) {
	master, programEnd, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("open a terminal: %w", err)
	}
	defer master.Close()
	// Only a descriptor that does not block can be read without a thread, and closed meanwhile.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		programEnd.Close()
		return nil, nil, fmt.Errorf("open a terminal: %w", err)
	}
	t = &Terminal{
		master:   os.NewFile(uintptr(fd), "terminal"),
		input:    make(chan []byte, maxUnread),
		drained:  make(chan struct{}),
		closed:   make(chan struct{}),
		changed:  make(chan struct{}),
		version:  1,
		activeAt: time.Now(),
	}
	t.screen = newScreen(log, func(reply []byte) { _ = t.send(reply) })
	t.setSize(defaultColumns, defaultRows)
	go t.read()
	go t.write()
	return t, programEnd, nil
}

func (t *Terminal) read() {
	defer close(t.drained)
	buffer := make([]byte, 16<<10)
	for total := 0; ; {
		n, err := t.master.Read(buffer)
		if err != nil {
			return
		}
		t.mu.Lock()
		t.screen.write(buffer[:n])
		t.activeAt = time.Now()
		t.answered = true
		t.noteChangeLocked()
		t.mu.Unlock()
		total += n
		if total > floodBytes {
			time.Sleep(time.Millisecond)
		}
	}
}

func (t *Terminal) write() {
	for {
		select {
		case keys := <-t.input:
			_, _ = t.master.Write(keys) // it fails only once the program is gone
		case <-t.closed:
			return
		}
	}
}

func (t *Terminal) noteChangeLocked() {
	t.version++
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *Terminal) send(keys []byte) error {
	select {
	case <-t.drained:
		return errEnded
	default:
	}
	select {
	case t.input <- slices.Clone(keys):
		return nil
	default:
		return errors.New("the program does not read its input")
	}
}

// Type implements tool.Terminal.
func (t *Terminal) Type(keys []byte, private bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if private {
		t.screen.transcript.private.add(keys)
	}
	t.activeAt = time.Now()
	t.answered = false
	return t.send(t.screen.encodeKeys(keys))
}

// Settle implements tool.Terminal.
func (t *Terminal) Settle(ctx context.Context, patience time.Duration) (ended bool) {
	began := time.Now()
	for {
		t.mu.Lock()
		prompting := t.answered && t.screen.showsPrompt()
		silence := time.Since(t.activeAt)
		changed := t.changed
		t.mu.Unlock()
		left := patience - min(silence, time.Since(began))
		if prompting {
			left = promptSilence - silence
		}
		if left <= 0 {
			return false
		}
		select {
		case <-changed:
		case <-time.After(left):
		case <-t.closed:
			return true
		case <-ctx.Done():
			return false
		}
	}
}

// Flush implements tool.Terminal.
func (t *Terminal) Flush() (rest string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.flush()
}

// Resize implements tool.Terminal.
func (t *Terminal) Resize(columns, rows int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.setSize(min(max(columns, 20), 500), min(max(rows, 4), 200))
	t.noteChangeLocked()
}

func (t *Terminal) setSize(columns, rows int) {
	t.screen.resize(columns, rows)
	size := &unix.Winsize{Col: uint16(columns), Row: uint16(rows)}
	if raw, err := t.master.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, size) }) // it fails only once closed
	}
}

// Screen implements tool.Terminal.
func (t *Terminal) Screen(ctx context.Context, after uint64) api.Screen {
	t.mu.Lock()
	unchanged := t.version == after
	changed := t.changed
	t.mu.Unlock()
	if unchanged {
		select {
		case <-changed:
		case <-t.closed:
		case <-ctx.Done():
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	screen := t.screen.render()
	screen.Version = t.version
	select {
	case <-t.closed:
		screen.Ended = true
	default:
	}
	return screen
}

// Close is for a terminal whose program has exited. It takes the last output, and writes all
// that the screen shows to the log.
func (t *Terminal) Close() {
	// The output ends at once, unless a process that was left behind still has the terminal.
	const lastOutput = 500 * time.Millisecond
	select {
	case <-t.drained:
	case <-time.After(lastOutput):
	}
	t.master.Close()
	<-t.drained
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.close()
	close(t.closed)
}
