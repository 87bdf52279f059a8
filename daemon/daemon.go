// Package daemon listens on a unix socket, recovers what the last daemon left open, wires
// the engine to the adapters, and stops. It decides nothing about what a turn does.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/wire"
	"github.com/luc-harness/luc/store"
)

// Options say how a daemon runs.
type Options struct {
	Build api.Build
	// Environ is the daemon's own environment. It says where the state is, and
	// serves the clients that send none.
	Environ []string
	// Console, if set, gets a readable copy of the log.
	Console io.Writer
	Debug   bool
	// Embedded says that it ends with its one client, and so starts no scheduled run.
	Embedded bool
	// Ready, if set, is called once recovery is done and the socket listens.
	Ready func()

	lock     *os.File // taken by the client that started this daemon
	idleExit bool
}

// Run serves until ctx is done or a client stops the daemon.
func Run(ctx context.Context, o Options) error {
	env := wire.Variables(o.Environ)
	places, err := wire.Locate(getenv(env))
	if err != nil {
		return err
	}
	if o.lock == nil {
		o.lock, err = takeLock(places)
		if err != nil {
			return err
		}
	}
	defer o.lock.Close()
	log, file, err := openLog(places, o)
	if err != nil {
		return err
	}
	defer file.Close()
	paceCollector()
	const maxRepairs = 3 // past that, the disk is at fault and each try costs a copy
	for repairs := 0; ; repairs++ {
		err := serve(ctx, o, places, env, log)
		if !errors.Is(err, store.ErrDamaged) || errors.Is(err, errStuck) || repairs == maxRepairs {
			log.Err(err).Msg("stopped")
			return err
		}
		// Opening the store repairs it, and clients take this as they would a crash.
		log.Error().Err(err).Msg("starting again")
		o.Ready = nil
	}
}

// takeLock tries for a moment, since a client that waits for a daemon to stop
// holds the lock for an instant.
func takeLock(places wire.Places) (lock *os.File, err error) {
	for range 20 {
		lock, err = places.TryLock()
		if !errors.Is(err, wire.ErrLocked) {
			return lock, err
		}
		time.Sleep(5 * time.Millisecond)
	}
	return nil, api.Errorf(api.CodeBusy, "%v for %s; end it with `luc daemon stop`, or set LUC_HOME to another folder", err, places.State)
}

func serve(ctx context.Context, o Options, places wire.Places, env map[string]string, log zerolog.Logger) error {
	wire.Announce(o.lock, wire.Holder{PID: os.Getpid(), Starting: true})
	services, err := openServices(places, env, o.Build, log)
	wire.Announce(o.lock, wire.Holder{PID: os.Getpid()})
	if err != nil {
		return err
	}
	l := newListener(services, o, places)
	if err := l.listen(); err != nil {
		return errors.Join(fmt.Errorf("cannot listen on %s: %w", l.socketPath, err), services.close())
	}
	log.Info().Int("pid", os.Getpid()).Str("version", o.Build.Version).Str("socket", l.socketPath).Msg("listening")
	if o.Ready != nil {
		o.Ready()
	}
	if !o.Embedded {
		services.recovery.then(services.scheduler.Watch)
	}
	if !o.Embedded && !l.startedOnDemand() { // else the client that has started it is about to lend its environment
		own := session.ClientEnv{Name: "the daemon", Variables: env, Umask: disk.DefaultUmask}
		services.recovery.then(func() { services.resumeBackground(own) })
	}
	reason := l.housekeeping(ctx)
	return errors.Join(reason, l.shutDown(reason == nil))
}

func getenv(variables map[string]string) func(string) string {
	return func(name string) string { return variables[name] }
}

// ToolNames returns the names of luc's own tools. It needs no running daemon.
func ToolNames() []string { return resolve.ToolNames() }
