package sdk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luc-harness/luc/rpc/wire"
)

// silentDaemon holds the lock and has no socket, like a daemon that starts or stops.
func silentDaemon(t *testing.T, announced wire.Holder) (o Options, told *[]string) {
	t.Helper()
	dir := t.TempDir()
	lock, err := wire.Places{State: filepath.Join(dir, "state")}.TryLock()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lock.Close() })
	wire.Announce(lock, announced)
	told = new([]string)
	return Options{Environ: []string{"HOME=" + dir, "LUC_HOME=" + dir}, Notice: func(text string) { *told = append(*told, text) }}, told
}

func TestADaemonStuckInItsShutdownIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, told := silentDaemon(t, wire.Holder{PID: os.Getpid()})
		_, connectErr := Connect(t.Context(), o)
		_, statusErr := Status(t.Context(), o)
		for _, err := range []error{connectErr, statusErr, Stop(t.Context(), o)} {
			if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("`kill -9 %d`", os.Getpid())) {
				t.Errorf("got %v", err)
			}
		}
		if len(*told) != 3 || !strings.Contains((*told)[0], fmt.Sprint("pid ", os.Getpid())) {
			t.Errorf("told %q", *told)
		}
	})
}

func TestAPidThatDoesNotHoldTheLockIsNotNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, _ := silentDaemon(t, wire.Holder{PID: 1})
		if _, err := Connect(t.Context(), o); err == nil || strings.Contains(err.Error(), "`kill -9 1`") {
			t.Errorf("got %v", err)
		}
	})
}

func TestADaemonThatRecoversIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, told := silentDaemon(t, wire.Holder{PID: os.Getpid(), Starting: true})
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		if _, err := Connect(ctx, o); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if len(*told) != 1 || !strings.Contains((*told)[0], "opening its store") {
			t.Errorf("told %q", *told)
		}
	})
}
