// Package attach joins a job's terminal: it shows the job's screen and sends it the user's keys.
// The screen is drawn from rows of styled text, so no escape sequence of the job's own reaches
// the user's terminal.
package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

const (
	// leaveKey is Ctrl+].
	leaveKey = 0x1d
	// frameTime is the least time between two screens.
	frameTime = 15 * time.Millisecond
)

var errLeft = errors.New("the user has left")

// Run joins a terminal until its job ends, the user presses Ctrl+], or in ends. It returns the last screen.
func Run(ctx context.Context, client *sdk.Client, job api.TaskRef, in, out *os.File) (api.Screen, error) {
	a := &attachment{client: client, job: job, out: out}
	first, err := sdk.Call(ctx, client, api.TaskScreen, api.ScreenParams{TaskRef: job})
	if err != nil {
		return first, err
	}
	if saved, err := term.MakeRaw(int(in.Fd())); err == nil {
		defer func() { _ = term.Restore(int(in.Fd()), saved) }()
	}
	var keys io.Reader = in
	stopReading := func() {}
	if reader, err := uv.NewCancelReader(in); err == nil { // a plain file needs no cancelling
		defer reader.Close()
		keys = reader
		stopReading = func() { reader.Cancel() }
	}
	ctx, leave := context.WithCancelCause(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stopReading()
	defer leave(nil)
	a.draws = term.IsTerminal(int(out.Fd()))
	if a.draws {
		fmt.Fprint(out, ansi.SetModeAltScreenSaveCursor)
		defer fmt.Fprint(out, ansi.ResetStyle+ansi.ShowCursor+ansi.SetModeAutoWrap+ansi.ResetModeAltScreenSaveCursor)
		helpers.Go(func() { a.followSize(ctx) })
	}
	helpers.Go(func() { leave(a.sendKeys(ctx, keys)) })
	last := a.followScreen(ctx, leave, first)
	if err := context.Cause(ctx); !last.Ended && !errors.Is(err, errLeft) {
		return last, err
	}
	return last, nil
}

type attachment struct {
	client *sdk.Client
	job    api.TaskRef
	out    *os.File
	draws  bool
}

func (a *attachment) followScreen(ctx context.Context, leave context.CancelCauseFunc, screen api.Screen) api.Screen {
	for !screen.Ended {
		if a.draws {
			a.draw(screen)
		}
		time.Sleep(frameTime)
		next, err := sdk.Call(ctx, a.client, api.TaskScreen, api.ScreenParams{TaskRef: a.job, After: screen.Version})
		switch {
		case api.CodeOf(err) == api.CodeNotFound:
			screen.Ended = true
		case err != nil:
			leave(err)
			return screen
		default:
			screen = next
		}
	}
	return screen
}

// draw keeps the last row for a line that says how to leave.
func (a *attachment) draw(screen api.Screen) {
	_, height, _ := term.GetSize(int(a.out.Fd()))
	var frame strings.Builder
	frame.WriteString(ansi.HideCursor + ansi.ResetModeAutoWrap)
	for y := range height - 1 {
		frame.WriteString(ansi.CursorPosition(1, y+1) + ansi.ResetStyle + ansi.EraseEntireLine)
		if y < len(screen.Rows) {
			frame.WriteString(screen.Rows[y])
		}
	}
	status := " " + render.Line(a.job.TaskID, 40) + " · ctrl+] leaves · what you type is not logged "
	frame.WriteString(ansi.CursorPosition(1, height) + ansi.ResetStyle + ansi.EraseEntireLine + ansi.NewStyle().Reverse(true).Styled(status))
	frame.WriteString(ansi.CursorPosition(screen.CursorColumn+1, screen.CursorRow+1))
	if !screen.CursorHidden {
		frame.WriteString(ansi.ShowCursor)
	}
	_, _ = a.out.WriteString(frame.String()) // a terminal that is gone ends the keys too
}

// followSize gives the job's terminal the size of the user's, now and at each change.
func (a *attachment) followSize(ctx context.Context) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for {
		if width, height, err := term.GetSize(int(a.out.Fd())); err == nil && height > 1 {
			// followScreen notices a job or a daemon that is gone.
			_, _ = sdk.Call(ctx, a.client, api.TaskInput, api.KeysParams{TaskRef: a.job, Columns: width, Rows: height - 1})
		}
		select {
		case <-resized:
		case <-ctx.Done():
			return
		}
	}
}

// sendKeys returns errLeft at the leave key or the end of the input.
func (a *attachment) sendKeys(ctx context.Context, in io.Reader) error {
	buffer := make([]byte, 4096)
	for {
		n, readErr := in.Read(buffer)
		keys, _, leaves := bytes.Cut(buffer[:n], []byte{leaveKey})
		if len(keys) > 0 {
			_, err := sdk.Call(ctx, a.client, api.TaskInput, api.KeysParams{TaskRef: a.job, Keys: keys})
			if code := api.CodeOf(err); err != nil && code != api.CodeNotFound && code != api.CodeBusy { // else the screen shows why
				return err
			}
		}
		if leaves || readErr != nil {
			return errLeft
		}
	}
}

// Text returns what a screen shows, without styles.
func Text(screen api.Screen) string {
	var text strings.Builder
	for _, row := range screen.Rows {
		text.WriteString(strings.TrimRight(ansi.Strip(row), " ") + "\n")
	}
	return strings.TrimRight(text.String(), "\n")
}
