package daemon

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// listeningDaemon is a daemon without its housekeeping, so that the test decides when it stops.
func listeningDaemon(t *testing.T, dir string) *listener {
	t.Helper()
	places := wire.Places{State: filepath.Join(dir, "state"), User: dir, Home: dir, Config: dir}
	lock, err := places.TryLock()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lock.Close() })
	s, err := openServices(places, nil, api.Build{}, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	h := newListener(s, Options{lock: lock, idleExit: true}, places)
	if err := h.listen(); err != nil {
		t.Fatal(err)
	}
	return h
}

// isServed connects, and reports whether a call is answered. The connection stays open.
func isServed(t *testing.T, socket string) (net.Conn, bool) {
	t.Helper()
	conn, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, `{"jsonrpc":"2.0","id":1,"method":"daemon/status"}`+"\n")
	_, err = conn.Read(make([]byte, 1))
	return conn, err == nil
}

func TestALateDaemonLeavesItsSuccessorsSocket(t *testing.T) {
	dir := t.TempDir()
	old := listeningDaemon(t, dir)
	if err := os.RemoveAll(old.places.State); err != nil {
		t.Fatal(err)
	}
	successor := listeningDaemon(t, dir)
	defer func() { _ = successor.shutDown(false) }()
	_ = old.shutDown(true)
	if _, served := isServed(t, successor.socketPath); !served {
		t.Error("the successor does not answer")
	}
}

func TestAnIdleExitNeitherDropsAClientNorAdmitsOne(t *testing.T) {
	h := listeningDaemon(t, t.TempDir())
	defer func() { _ = h.shutDown(false) }()
	idle := func() bool { return h.idleFor(time.Nanosecond) }
	conn, served := isServed(t, h.socketPath)
	if !served || h.stopIf(idle) {
		t.Fatalf("with a client: served %v, stopping %v", served, h.stopping())
	}
	_ = conn.Close()
	tick := time.NewTicker(time.Millisecond) // no event says that the client is gone
	defer tick.Stop()
	for deadline := time.Now().Add(time.Minute); !h.stopIf(idle); <-tick.C {
		if time.Now().After(deadline) {
			t.Fatal("it never became idle")
		}
	}
	if _, served := isServed(t, h.socketPath); served {
		t.Error("a client was admitted after the stop was decided")
	}
}
