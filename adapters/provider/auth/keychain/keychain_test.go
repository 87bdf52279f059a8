package keychain

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/luc-harness/luc/adapters/provider/auth/keychain/keychaintest"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func with(environ ...string) Keychain { return Keychain{Getenv: (&tool.Env{Environ: environ}).Getenv} }

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func wantAllToFail(t *testing.T, k Keychain, want error) {
	t.Helper()
	_, getErr := k.Get(t.Context(), "a")
	_, listErr := k.List(t.Context())
	for _, err := range []error{getErr, listErr, k.Set(t.Context(), "a", "s"), k.Delete(t.Context(), "a")} {
		wantError(t, err, want)
	}
}

func TestLifeOfASecret(t *testing.T) {
	t.Parallel()
	bus := keychaintest.StartBus(t)
	bus.StartKeyring(true)
	k, ctx := with("XDG_RUNTIME_DIR="+bus.Dir, "DBUS_SESSION_BUS_ADDRESS=autolaunch:"), t.Context()
	_, err := k.Get(ctx, "b")
	wantError(t, err, ErrNotFound)
	for _, entry := range [][2]string{{"b", "old"}, {"b", "né\nw"}, {"a", "other"}} {
		wantError(t, k.Set(ctx, entry[0], entry[1]), nil)
	}
	if secret, accounts := must(k.Get(ctx, "b")), must(k.List(ctx)); secret != "né\nw" || !slices.Equal(accounts, []string{"a", "b"}) {
		t.Errorf("got %q and %q", secret, accounts)
	}
	wantError(t, k.Delete(ctx, "b"), nil)
	wantError(t, k.Delete(ctx, "b"), ErrNotFound)
	if accounts := must(k.List(ctx)); !slices.Equal(accounts, []string{"a"}) {
		t.Errorf("got %q", accounts)
	}
	if err := k.Set(ctx, "a\nb", "s"); err == nil {
		t.Error("an account with a line break was taken")
	}
}

func TestAgreesWithSecretTool(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("secret-tool"); err != nil {
		t.Skip("needs secret-tool")
	}
	environ := keychaintest.Start(t)
	k, ctx := with(environ...), t.Context()
	secretTool := func(input, args string) string {
		cmd := exec.CommandContext(ctx, "secret-tool", strings.Fields(args)...)
		cmd.Env, cmd.Stdin = environ, strings.NewReader(input)
		return string(must(cmd.Output()))
	}
	secretTool("theirs", "store --label=x service luc username a note extra")
	secretTool("foreign", "store --label=x service other username c")
	if secret, accounts := must(k.Get(ctx, "a")), must(k.List(ctx)); secret != "theirs" || !slices.Equal(accounts, []string{"a"}) {
		t.Errorf("got %q and %q", secret, accounts)
	}
	for account, query := range map[string]string{"a": "note extra", "b": "service luc username b"} {
		wantError(t, k.Set(ctx, account, "ours"), nil)
		if got := secretTool("", "lookup "+query); got != "ours" {
			t.Errorf("%s: got %q", account, got)
		}
	}
}

func TestUnavailable(t *testing.T) {
	t.Parallel()
	bus := keychaintest.StartBus(t)
	for _, entry := range []string{"", "DBUS_SESSION_BUS_ADDRESS=autolaunch:", "DBUS_SESSION_BUS_ADDRESS=disabled:", "XDG_RUNTIME_DIR=" + t.TempDir(), bus.Environ()[0]} {
		wantAllToFail(t, with(entry), ErrUnavailable)
	}
	bus.StartKeyring(false)
	wantAllToFail(t, with(bus.Environ()...), ErrUnavailable)
}

func TestLocked(t *testing.T) {
	t.Parallel()
	bus := keychaintest.StartBus(t)
	bus.StartKeyring(true)
	k := with(bus.Environ()...)
	wantError(t, k.Set(t.Context(), "a", "s"), nil)
	conn := must(dbus.Connect(bus.Address))
	defer conn.Close()
	wantError(t, busClient{conn: conn}.call(servicePath, "Service.Lock", []dbus.ObjectPath{servicePath + "/collection/login"}).Err, nil)

	wantAllToFail(t, k, ErrLocked) // there is no desktop
	wantError(t, k.Set(t.Context(), "new", "s"), ErrLocked)
	_, err := k.Get(t.Context(), "absent")
	wantError(t, err, ErrNotFound)

	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	desktop := map[string]any{"BeginPrompting": func(dbus.ObjectPath) *dbus.Error { giveUp(); return nil }}
	wantError(t, conn.ExportMethodTable(desktop, "/org/gnome/keyring/Prompter", "org.gnome.keyring.internal.Prompter"), nil)
	must(conn.RequestName("org.gnome.keyring.SystemPrompter", 0))
	_, err = k.Get(ctx, "a")
	wantError(t, err, ErrLocked)
	wantError(t, err, context.Canceled)
}

func TestSilentBus(t *testing.T) {
	t.Parallel()
	dir := must(os.MkdirTemp("", "a, b"))
	defer os.RemoveAll(dir)
	listener := must(net.Listen("unix", dir+"/bus"))
	defer listener.Close()
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		conn, err := listener.Accept()
		giveUp()
		if <-t.Context().Done(); err == nil {
			conn.Close()
		}
	}()
	_, err := secretService{busAddress(with("XDG_RUNTIME_DIR=" + dir).Getenv)}.get(ctx, "a")
	wantError(t, err, context.Canceled)
}
