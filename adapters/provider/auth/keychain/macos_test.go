package keychain

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

// scripted plays the security command.
type scripted struct {
	out, said string
	code      int
	args      []string
	input     string
}

func (s *scripted) Start(cmd tool.Command) (tool.Process, error) {
	s.args, s.input = cmd.Args, string(must(io.ReadAll(cmd.Input)))
	must(io.WriteString(cmd.Output, s.out))
	must(io.WriteString(cmd.Errors, s.said))
	return s, nil
}

func (s *scripted) PID() int { return 1 }

func (s *scripted) Wait(context.Context) (tool.Exit, error) { return tool.Exit{Code: s.code}, nil }

func (s *scripted) store() store { return securityTool{Getenv: with().Getenv, Processes: s} }

func TestSecuritySet(t *testing.T) {
	s := &scripted{}
	wantError(t, s.store().set(t.Context(), `a "\`, "key"), nil)
	if !slices.Equal(s.args, []string{"security", "-i"}) || s.input != `add-generic-password -U -s luc -a "a \"\\" -w go-keyring-base64:a2V5`+"\n" {
		t.Errorf("got %q and %q", s.args, s.input)
	}
	if err := s.store().set(t.Context(), "a", strings.Repeat("k", 3100)); err == nil || !strings.Contains(err.Error(), "too long") {
		t.Errorf("got %v", err)
	}
	s.said = "go-keyring-base64:a2V5: returned 1"
	if err := s.store().set(t.Context(), "a", "key"); err == nil || strings.Contains(err.Error(), "a2V5") {
		t.Errorf("got %v", err)
	}
}

func TestSecurityGet(t *testing.T) {
	for _, out := range []string{"key\n", "go-keyring-base64:a2V5\n", "go-keyring-encoded:6b6579\n"} {
		if got := must((&scripted{out: out}).store().get(t.Context(), "a")); got != "key" {
			t.Errorf("%q: got %q", out, got)
		}
	}
	if _, err := (&scripted{out: "go-keyring-base64:!"}).store().get(t.Context(), "a"); err == nil {
		t.Error("a damaged entry was read")
	}
	for code, want := range map[int]error{44: ErrNotFound, 37: ErrUnavailable, 36: ErrLocked} {
		wantError(t, (&scripted{code: code}).store().delete(t.Context(), "a"), want)
	}
}

func dumped(account, service string) string {
	return "keychain: \"/login.keychain-db\"\nclass: \"genp\"\nattributes:\n    \"acct\"<blob>=" + account + "\n    \"svce\"<blob>=" + service + "\n"
}

func TestSecurityList(t *testing.T) {
	s := &scripted{out: dumped(`"a"`, `"luc"`) + dumped(`"b"`, `"lucid"`) + dumped(`<NULL>`, `"luc"`) + dumped(`0xC3A9  "\303\251"`, `"luc"`)}
	if got := must(s.store().list(t.Context())); !slices.Equal(got, []string{"a", "é"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzAccountsIn(f *testing.F) {
	f.Add(dumped(`0x61`, `"luc"`))
	f.Fuzz(func(t *testing.T, dump string) {
		if got := accountsIn(dump + "\n" + dumped(`"last"`, `"luc"`)); len(got) == 0 || got[len(got)-1] != "last" {
			t.Errorf("got %q", got)
		}
	})
}
