// Package keychaintest gives a test a real Secret Service of its own. The test's
// TestMain must call proc.Supervise.
package keychaintest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// config names no service folders, so the bus starts nothing by itself.
const config = `<busconfig><type>session</type><listen>unix:path=%s</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// Start runs GNOME Keyring with an empty, unlocked collection on a private bus,
// until the test ends. It returns the variables that lead there. It skips the
// test if a program is missing.
func Start(t testing.TB) (environ []string) {
	t.Helper()
	bus := StartBus(t)
	bus.StartKeyring(true)
	return bus.Environ()
}

// Bus is a private session bus.
type Bus struct {
	// Dir holds its socket, as XDG_RUNTIME_DIR would.
	Dir     string
	Address string

	t         testing.TB
	processes tool.Processes
}

// StartBus runs a bus with nothing on it, until the test ends.
func StartBus(t testing.TB) *Bus {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux: elsewhere luc uses the user's own keychain")
	}
	dir, err := os.MkdirTemp("", "bus") // short enough for a socket
	if err != nil {
		t.Fatal(err)
	}
	pool := proc.NewPool(dir)
	t.Cleanup(func() {
		pool.Close()
		os.RemoveAll(dir)
	})
	socket := dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
	file := filepath.Join(dir, "bus.conf")
	b := &Bus{Dir: dir, Address: "unix:path=" + socket, t: t, processes: pool.For(proc.Owner{})}
	if err := os.WriteFile(file, fmt.Appendf(nil, config, socket), 0o600); err != nil {
		t.Fatal(err)
	}
	printed, output := io.Pipe()
	defer printed.Close()
	alive := b.start(nil, output, "dbus-daemon", "--nofork", "--print-address", "--config-file="+file)
	context.AfterFunc(alive, func() { output.CloseWithError(context.Cause(alive)) })
	if _, err := bufio.NewReader(printed).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return b
}

// Environ returns the variables that lead to the bus.
func (b *Bus) Environ() []string { return []string{"DBUS_SESSION_BUS_ADDRESS=" + b.Address} }

// StartKeyring puts GNOME Keyring on the bus, with or without a default collection.
func (b *Bus) StartKeyring(withCollection bool) {
	b.t.Helper()
	conn, err := dbus.Connect(b.Address)
	if err != nil {
		b.t.Fatal(err)
	}
	defer conn.Close()
	signals := make(chan *dbus.Signal, 8)
	conn.Signal(signals)
	if err := conn.AddMatchSignal(dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, "org.freedesktop.secrets")); err != nil {
		b.t.Fatal(err)
	}
	args := []string{"gnome-keyring-daemon", "--foreground", "--components=secrets"}
	if withCollection {
		args = append(args, "--unlock")
	}
	alive := b.start(strings.NewReader("password"), nil, args...)
	context.AfterFunc(alive, func() { conn.Close() })
	for signal := range signals {
		if strings.HasSuffix(signal.Name, ".NameOwnerChanged") {
			return
		}
	}
	b.t.Fatal(context.Cause(alive))
}

// start runs a program, and returns a context that ends, with the reason, when the program does.
func (b *Bus) start(input io.Reader, output io.Writer, args ...string) context.Context {
	b.t.Helper()
	path, err := proc.LookPath(args[0], os.Getenv("PATH"), "")
	if err != nil {
		b.t.Skip("needs " + args[0])
	}
	var stderr proc.Tail
	process, err := b.processes.Start(tool.Command{
		Path: path, Args: args, Dir: b.Dir, Umask: 0o077, Input: input, Output: output, Errors: &stderr,
		Env: append(b.Environ(), "HOME="+b.Dir, "XDG_RUNTIME_DIR="+b.Dir, "DBUS_SYSTEM_BUS_ADDRESS=disabled:"),
	})
	if err != nil {
		b.t.Fatal(err)
	}
	alive, ended := context.WithCancelCause(context.Background())
	go func() {
		exit, _ := process.Wait(alive)
		ended(fmt.Errorf("%s exited with %d: %s", args[0], exit.Code, &stderr))
	}()
	return alive
}
