// Package strain tries each of luc's stated limits, just below and far above, on a
// daemon whose memory is capped, while a neighbouring session keeps working. It
// needs Linux.
package strain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	mib = 1 << 20
	// memoryCap is the daemon's RLIMIT_DATA, in bytes. It counts all the heap that was
	// ever mapped, so it binds sooner than a cgroup of the same size would.
	memoryCap = 1_000_000_000

	neighbourModel = "neighbour"
)

// Trial is one kind of load.
type Trial struct {
	Name string
	// Quick says that the trial takes little enough time for the tests.
	Quick bool

	// prepare, if set, runs first, on a daemon without the cap.
	prepare func(*trialEnv) error
	load    func(*trialEnv) error
}

// Result is what a trial measured.
type Result struct {
	// PeakMiB is the most that the daemon had resident, the mapped database included.
	PeakMiB int
	// NeighbourTurns were completed during the trial and just after it.
	NeighbourTurns int
}

// trialEnv is the world in which a trial runs, with a client and a script that the trial can replace.
type trialEnv struct {
	*rig.World
	ctx    context.Context
	client *sdk.Client
	script atomic.Pointer[func(*scripted.Request) scripted.Reply]
}

// Run fails if the load is not dealt with as the docs say, the daemon dies, or a
// turn of the neighbour fails. The binary must be built without the race detector.
func (t Trial) Run(ctx context.Context, luc string) (result Result, err error) {
	s := &trialEnv{ctx: ctx}
	s.answerWith(scripted.Reply{Text: "ok"})
	world, err := rig.New(luc, scripted.Anthropic, s.reply)
	if err != nil {
		return result, err
	}
	// Nothing is compacted, and a refusal is final.
	s.World = world.With("LUC_CONTEXT_WINDOW=1000000000", "LUC_REQUEST_RETRIES=0")
	defer func() { err = errors.Join(err, s.Close()) }()
	if t.prepare != nil {
		if err := s.withDaemon("unlimited", func(int) error { return t.prepare(s) }); err != nil {
			return result, fmt.Errorf("preparing: %w", err)
		}
	}
	err = s.withDaemon(fmt.Sprint(memoryCap/1024), func(pid int) error {
		loaded := make(chan struct{})
		neighbour := make(chan error, 1)
		go func() { neighbour <- s.runNeighbour(loaded, &result.NeighbourTurns) }()
		err := t.load(s)
		close(loaded)
		err = errors.Join(err, <-neighbour)
		peak, alive := peakMemory(pid)
		if !alive {
			return s.crashError()
		}
		result.PeakMiB = peak
		return err
	})
	return result, err
}

// withDaemon calls use while a daemon runs with `ulimit -d kibibytes`. No client replaces the daemon if it dies.
func (s *trialEnv) withDaemon(kibibytes string, use func(pid int) error) error {
	start := exec.Command("/bin/sh", "-c", `ulimit -d "$1" && exec "$0" daemon start`, s.Luc, kibibytes)
	start.Dir = s.Repo
	start.Env = s.Env
	if out, err := start.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	state, err := sdk.Status(s.ctx, s.Options())
	if err != nil {
		return err
	}
	s.client, err = sdk.Dial(s.ctx, s.options())
	if err != nil {
		return err
	}
	defer s.client.Close()
	if err := use(state.PID); err != nil {
		return err
	}
	return sdk.Stop(s.ctx, s.Options())
}

func (s *trialEnv) options() sdk.Options {
	o := s.Options()
	o.NoStart = true
	return o
}

func peakMemory(pid int) (mebibytes int, alive bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	_, err := fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024, err == nil
}

func (s *trialEnv) crashError() error {
	crash, _ := os.ReadFile(filepath.Join(s.Home, "state/logs/crash.log"))
	return fmt.Errorf("the daemon died\n%.3000s", crash)
}

func (s *trialEnv) reply(r *scripted.Request) scripted.Reply {
	if gjson.GetBytes(r.Body, "model").Str != neighbourModel {
		return (*s.script.Load())(r)
	}
	if gjson.GetBytes(r.Body, "messages.#").Int()%4 == 1 {
		return scripted.Reply{Calls: []scripted.Call{bash("sleep 0.1")}}
	}
	return scripted.Reply{Text: "ok"}
}

// runNeighbour runs turns in another workspace, the last of them after the load.
func (s *trialEnv) runNeighbour(loaded <-chan struct{}, turns *int) error {
	client, err := sdk.Dial(s.ctx, s.options())
	if err != nil {
		return err
	}
	defer client.Close()
	dir := filepath.Join(s.Dir, "neighbour")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	params := api.CreateParams{Cwd: dir, Model: "anthropic/" + neighbourModel, PermissionMode: api.ModeAuto}
	session, err := sdk.Call(s.ctx, client, api.SessionCreate, params)
	if err != nil {
		return fmt.Errorf("the neighbour: %w", err)
	}
	for last := false; !last; {
		select {
		case <-loaded:
			last = true
		default:
		}
		if err := completeTurn(s.ctx, client, api.StartParams{SessionRef: api.SessionRef{SessionID: session.ID}, Prompt: "work"}); err != nil {
			return fmt.Errorf("the neighbour: %w", err)
		}
		*turns++
	}
	return nil
}
