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
	// prefix starts the names of the Secret Service's interfaces.
	prefix                      = "org.freedesktop.Secret."
	servicePath dbus.ObjectPath = "/org/freedesktop/secrets"
	noObject    dbus.ObjectPath = "/"

	// answerLimit bounds a conversation in which nobody is prompted.
	answerLimit = 10 * time.Second
)

// busAddress returns the client's session bus, or "". Only sockets count, so no
// bus is ever launched and no secret crosses a network.
func busAddress(getenv func(string) string) string {
	if given := getenv("DBUS_SESSION_BUS_ADDRESS"); given != "" && !strings.HasPrefix(given, "autolaunch:") {
		return strings.Join(slices.DeleteFunc(strings.Split(given, ";"), func(a string) bool { return !strings.HasPrefix(a, "unix:") }), ";")
	}
	if dir := getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(dir) {
		return "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
	}
	return ""
}

// conversation is one connection to the Secret Service. Closing it also ends its
// sessions and prompts.
type conversation struct {
	conn     *dbus.Conn
	deadline *time.Timer
}

// converse connects, runs talk, and says what a failure means.
func converse(ctx context.Context, address string, talk func(conversation) error) error {
	if address == "" {
		return fmt.Errorf("%w: no session bus is set in DBUS_SESSION_BUS_ADDRESS or XDG_RUNTIME_DIR", ErrUnavailable)
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	deadline := time.AfterFunc(answerLimit, cancel)
	defer deadline.Stop()

	conn, err := dbus.Connect(address, dbus.WithContext(limited))
	if err == nil {
		defer conn.Close()
		err = talk(conversation{conn, deadline})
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
		return fmt.Errorf("the keychain did not answer within %v; restart it, or put the key in its environment variable", answerLimit)
	case conn == nil || isAbsent(err):
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return fmt.Errorf("the keychain failed: %w", err)
}

// isAbsent reports whether the bus has no Secret Service and cannot start one.
func isAbsent(err error) bool {
	failure, _ := errors.AsType[dbus.Error](err)
	name := strings.TrimPrefix(failure.Name, "org.freedesktop.DBus.Error.")
	return name == "ServiceUnknown" || name == "NameHasNoOwner" || strings.HasPrefix(name, "Spawn.")
}

func (c conversation) call(path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	return c.conn.Object(busName, path).CallWithContext(c.conn.Context(), prefix+method, 0, args...)
}

func (c conversation) property(path dbus.ObjectPath, owner, name string, into any) error {
	return c.conn.Object(busName, path).CallWithContext(c.conn.Context(), "org.freedesktop.DBus.Properties.Get", 0, prefix+owner, name).Store(into)
}

// prompt shows the prompt that a call returned, if it did, and waits for the answer.
func (c conversation) prompt(path dbus.ObjectPath) error {
	if path == noObject {
		return nil
	}
	signals := make(chan *dbus.Signal, 8) // closed with the connection
	c.conn.Signal(signals)
	defer c.conn.RemoveSignal(signals)
	if err := c.conn.AddMatchSignalContext(c.conn.Context(), dbus.WithMatchSender(busName), dbus.WithMatchObjectPath(path)); err != nil {
		return err
	}
	c.deadline.Reset(promptLimit)
	defer c.deadline.Reset(answerLimit)
	if err := c.call(path, "Prompt.Prompt", "").Err; err != nil {
		return fmt.Errorf("%w (its prompt failed: %w)", ErrLocked, err)
	}
	for signal := range signals {
		if signal.Path != path || signal.Name != prefix+"Prompt.Completed" || len(signal.Body) == 0 {
			continue
		}
		if dismissed, _ := signal.Body[0].(bool); dismissed {
			return fmt.Errorf("%w (its prompt was dismissed, or there is no desktop to show it)", ErrLocked)
		}
		return nil
	}
	return fmt.Errorf("%w (nobody answered its prompt)", ErrLocked)
}
