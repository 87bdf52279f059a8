package auth

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/provider/auth/keychain"
	"github.com/luc-harness/luc/adapters/system/disk"
)

// withoutKeychain returns a store for a client that has no session bus. Its file holds text, unless that is empty.
func withoutKeychain(t *testing.T, text string) Store {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux: elsewhere luc uses the user's own keychain")
	}
	path := filepath.Join(t.TempDir(), "credentials.json")
	if text != "" {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Store{Path: path, Files: disk.NewFiles(), Keychain: keychain.Keychain{Getenv: func(string) string { return "" }}}
}

func TestWithoutAKeychainTheKeyGoesToAPrivateFile(t *testing.T) {
	s := withoutKeychain(t, "")
	if inKeychain, err := s.Set(t.Context(), "a", Entry{Key: "fake"}); inKeychain || err != nil {
		t.Fatalf("got %v, %v", inKeychain, err)
	}
	if info, err := os.Stat(s.Path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	if entries, err := s.Entries(); err != nil || entries["a"].Key != "fake" {
		t.Errorf("got %v, %v", entries, err)
	}
	for _, want := range []bool{true, false} {
		if found, err := s.Unset(t.Context(), "a"); found != want || err != nil {
			t.Errorf("got %v, %v, want %v", found, err, want)
		}
	}
}

func TestAKeyInAKeychainOutOfReach(t *testing.T) {
	s := withoutKeychain(t, `{"version":1,"providers":{"a":{}}}`)
	if _, err := s.Read(t.Context(), "a", Entry{}); err == nil || !strings.Contains(err.Error(), "luc auth set a") {
		t.Errorf("got %v", err)
	}
	if found, err := s.Unset(t.Context(), "a"); !found || err == nil || !strings.Contains(err.Error(), "still in a keychain") {
		t.Errorf("got %v, %v", found, err)
	}
	if entries, err := s.Entries(); err != nil || len(entries) > 0 {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestAFileFromANewerLucIsNotOverwritten(t *testing.T) {
	s := withoutKeychain(t, `{"version":2}`)
	if _, err := s.Set(t.Context(), "a", Entry{Key: "fake"}); err == nil || !strings.Contains(err.Error(), "newer luc") {
		t.Errorf("got %v", err)
	}
}
