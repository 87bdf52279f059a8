package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/luc-harness/luc/clients/batch"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/rpc/wire"
)

// stopTimeout is how long a worker that is shut down has to stop its tasks and hand them back.
const stopTimeout = 20 * time.Second

// Worker runs the tasks of any batch on a queue, on this machine's daemon and with this machine's keys.
type Worker struct {
	Temporal client.Client
	Queue    string
	// Parallel is the most tasks that it runs at once.
	Parallel int
	Daemon   sdk.Options
	Log      *slog.Logger
}

// Run works until ctx ends. Then it stops its tasks, which other workers begin again.
func (w Worker) Run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	daemon, err := sdk.Dial(ctx, w.Daemon)
	if err != nil {
		return err
	}
	defer daemon.Close()
	clones, release, err := w.claimClones(ctx, daemon)
	if err != nil {
		return err
	}
	defer release()
	watch, err := batch.StartWatch(ctx, daemon, stop)
	if err != nil {
		return err
	}

	host, _ := os.Hostname() // without one, the process id must do
	name := fmt.Sprintf("%d@%s", os.Getpid(), host)
	acts := &activities{
		temporal: w.Temporal,
		runner:   batch.Runner{Daemon: daemon.Options(), Watch: watch, Clones: clones, Worker: name},
		shutDown: ctx,
		log:      w.Log,
	}
	poller := worker.New(w.Temporal, w.Queue, worker.Options{
		MaxConcurrentActivityExecutionSize: w.Parallel,
		WorkerStopTimeout:                  stopTimeout,
		DeadlockDetectionTimeout:           10 * time.Second, // the tasks' builds may take all the processors
		OnFatalError:                       stop,
	})
	poller.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: batchWorkflow})
	poller.RegisterActivityWithOptions(acts.runTask, activity.RegisterOptions{Name: runActivity})
	poller.RegisterActivityWithOptions(acts.failTask, activity.RegisterOptions{Name: failActivity})
	if err := poller.Start(); err != nil {
		return err
	}
	w.Log.Info("waiting for tasks", "queue", w.Queue, "worker", name)
	<-ctx.Done()
	poller.Stop()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// claimClones returns a folder for this worker's clones, and clears away those of workers that have died.
// Several workers may share a home, so each holds a lock beside its folder.
func (w Worker) claimClones(ctx context.Context, daemon *sdk.Client) (dir string, release func(), err error) {
	places, err := wire.Locate(os.Getenv)
	if err != nil {
		return "", nil, err
	}
	root := filepath.Join(places.Home, "clones")
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", nil, err
	}
	others, err := os.ReadDir(root)
	if err != nil {
		return "", nil, err
	}
	for _, other := range others {
		if other.IsDir() {
			w.clearIfDead(ctx, daemon, filepath.Join(root, other.Name()))
		}
	}
	dir = filepath.Join(root, rand.Text()[:8])
	lock, err := batch.Lock(dir + ".lock") // before the folder exists, so that nobody takes that for abandoned
	if err != nil {
		return "", nil, err
	}
	release = func() {
		if os.Remove(dir) == nil { // else the next worker tries
			_ = os.Remove(dir + ".lock")
		}
		_ = lock.Close()
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		release()
		return "", nil, err
	}
	return dir, release, nil
}

func (w Worker) clearIfDead(ctx context.Context, daemon *sdk.Client, dir string) {
	lock, err := batch.Lock(dir + ".lock")
	if err != nil {
		return
	}
	defer lock.Close()
	if err := batch.RemoveClones(ctx, daemon, dir); err != nil {
		w.Log.Warn("the clones of an earlier worker are kept", "folder", dir, "why", err)
		return
	}
	_ = os.Remove(dir + ".lock") // an empty file does no harm
}
