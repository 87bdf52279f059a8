package shell

import (
	"context"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/system/proc"
)

// startJob ends the call's context, as the pipeline does, and returns the
// result's text and a way to read the log.
func (f fixture) startJob(t *testing.T, command string) (string, func() string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := must(f.call(ctx, input{Command: command, Background: true, TimeoutMS: 1}, io.Discard))
	path := f.Blobs.Path(result.Blobs[0])
	if !strings.Contains(result.Text, path) {
		t.Errorf("%q does not name %s", result.Text, path)
	}
	return result.Text, func() string { return string(must(os.ReadFile(path))) }
}

func TestJobLogEndsWithTheExit(t *testing.T) {
	f := setup(t)
	for command, want := range map[string]string{"true": "[Exit code 0]\n", `printf '\033[1ma\rb'; exit 3`: "b\n[Exit code 3]\n"} {
		_, log := f.startJob(t, command)
		<-f.blobs.closed
		if log() != want {
			t.Errorf("%s: got %q", command, log())
		}
	}
}

func TestJobCanBeReadAndStopped(t *testing.T) {
	f := setup(t)
	for _, stop := range []func(text string){
		func(text string) {
			f.want(t, "kill -- -"+regexp.MustCompile(`pid (\d+)`).FindStringSubmatch(text)[1], "")
		},
		func(string) { f.pool.End(proc.Owner{Session: "s"}) },
	} {
		text, log := f.startJob(t, "sleep 300 & printf listening; wait")
		for deadline := time.Now().Add(20 * time.Second); log() == "" && time.Now().Before(deadline); {
			time.Sleep(5 * time.Millisecond)
		}
		if log() != "listening" || !f.pool.Busy() {
			t.Fatalf("the log has %q; busy: %v", log(), f.pool.Busy())
		}
		stop(text)
		<-f.blobs.closed
		if log() != "listening\n[Killed by SIGTERM]\n" {
			t.Errorf("the log has %q", log())
		}
	}
}

func TestJobLogIsCapped(t *testing.T) {
	f := setup(t)
	id, file, _ := f.Blobs.Create()
	log := &jobLog{file: file, room: 7}
	for _, text := range []string{"abc", "dé€", "f"} {
		must(log.Write([]byte(text)))
	}
	log.end("Exit code 0")
	want := "abcdé\n[The log is full; later output is dropped]\n[Exit code 0; 4 bytes of output dropped]\n"
	if got := string(must(os.ReadFile(f.Blobs.Path(id)))); got != want {
		t.Errorf("got %q", got)
	}
}
