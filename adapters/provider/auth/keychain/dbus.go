package keychain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	busName = "org.freedesktop.secrets"
	// interfacePrefix starts the names of the Secret Service's interfaces.
	interfacePrefix                 = "org.freedesktop.Secret."
	servicePath     dbus.ObjectPath = "/org/freedesktop/secrets"
	noObject        dbus.ObjectPath = "/"

	// answerTimeout bounds an operation in which nobody is prompted.
	answerTimeout = 10 * time.Second
)

// busAddress returns the client's session bus, or "". Only sockets count, so no
// bus is ever launched and no secret crosses a network.
func busAddress(getenv func(string) string) string {
	if given := getenv("DBUS_SESSION_BUS_ADDRESS"); given != "" && !strings.HasPrefix(given, "autolaunch:") {
		notSocket := func(address string) bool { return !strings.HasPrefix(address, "unix:") }
		sockets := slices.DeleteFunc(strings.Split(given, ";"), notSocket)
		return strings.Join(sockets, ";")
	}
	if dir := getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(dir) {
		return "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
	}
	return ""
}

// busClient is one connection to the Secret Service. Closing it also ends its
// sessions and prompts.
type busClient struct {
	conn     *dbus.Conn
	deadline *time.Timer
}

// withBusClient connects, runs operation, and turns a failure into one of the package's errors where it can.
func withBusClient(ctx context.Context, address string, operation func(busClient) error) error {
	if address == "" {
		return fmt.Errorf("%w: no session bus is set in DBUS_SESSION_BUS_ADDRESS or XDG_RUNTIME_DIR", ErrUnavailable)
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	deadline := time.AfterFunc(answerTimeout, cancel)
	defer deadline.Stop()

	conn, err := dbus.Connect(address, dbus.WithContext(limited))
	if err == nil {
		defer conn.Close()
		err = operation(busClient{conn: conn, deadline: deadline})
	}
	switch {
	case err == nil, errors.Is(err, ErrNotFound), errors.Is(err, ErrUnavailable):
		return err
	case errors.Is(err, ErrLocked) && ctx.Err() != nil:
		return fmt.Errorf("%w: %w", err, ctx.Err())
	case errors.Is(err, ErrLocked):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("the keychain did not answer within %v; restart it, or put the key in its environment variable", answerTimeout)
	case conn == nil || isServiceAbsent(err):
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return fmt.Errorf("the keychain failed: %w", err)
}

// isServiceAbsent reports whether the bus has no Secret Service and cannot start one.
func isServiceAbsent(err error) bool {
	failure, _ := errors.AsType[dbus.Error](err)
	name := strings.TrimPrefix(failure.Name, "org.freedesktop.DBus.Error.")
	return name == "ServiceUnknown" || name == "NameHasNoOwner" || strings.HasPrefix(name, "Spawn.")
}

func (c busClient) call(path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	return c.conn.Object(busName, path).CallWithContext(c.conn.Context(), interfacePrefix+method, 0, args...)
}

func (c busClient) property(path dbus.ObjectPath, interfaceName, name string, into any) error {
	const get = "org.freedesktop.DBus.Properties.Get"
	return c.conn.Object(busName, path).CallWithContext(c.conn.Context(), get, 0, interfacePrefix+interfaceName, name).Store(into)
}

// prompt shows the prompt that a call returned, if there is one, and waits for the answer.
func (c busClient) prompt(path dbus.ObjectPath) error {
	if path == noObject {
		return nil
	}
	signals := make(chan *dbus.Signal, 8) // The channel closes with the connection.
	c.conn.Signal(signals)
	defer c.conn.RemoveSignal(signals)
	if err := c.conn.AddMatchSignalContext(c.conn.Context(), dbus.WithMatchSender(busName), dbus.WithMatchObjectPath(path)); err != nil {
		return err
	}
	c.deadline.Reset(promptTimeout)
	defer c.deadline.Reset(answerTimeout)
	if err := c.call(path, "Prompt.Prompt", "").Err; err != nil {
		return fmt.Errorf("%w (its prompt failed: %w)", ErrLocked, err)
	}
	for signal := range signals {
		if signal.Path != path || signal.Name != interfacePrefix+"Prompt.Completed" || len(signal.Body) == 0 {
			continue
		}
		if dismissed, _ := signal.Body[0].(bool); dismissed {
			return fmt.Errorf("%w (its prompt was dismissed, or there is no desktop to show it)", ErrLocked)
		}
		return nil
	}
	return fmt.Errorf("%w (nobody answered its prompt)", ErrLocked)
}
