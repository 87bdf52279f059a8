package wire

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	type env = map[string]string
	t.Chdir("/")
	home := accountHome()
	for want, variables := range map[Places]env{
		{"/h", "/h/.luc", "/h/.config/luc", "/h/.local/state/luc"}:                {"HOME": "/h", "XDG_STATE_HOME": "relative"},
		{"/h", "/h/.luc", "/c/luc", "/s/luc"}:                                     {"HOME": "/h/", "XDG_CONFIG_HOME": "/c", "XDG_STATE_HOME": "/s"},
		{"/h", "/l", "/h/.config/luc", "/l/state"}:                                {"HOME": "/h", "LUC_HOME": "l", "XDG_STATE_HOME": "/s"},
		{home, home + "/.luc", home + "/.config/luc", home + "/.local/state/luc"}: {},
	} {
		if got, err := Locate(func(name string) string { return variables[name] }); got != want || err != nil {
			t.Errorf("%v gives %v, %v", variables, got, err)
		}
	}
}

func TestEverySpellingOfAFolderHasOneShortSocket(t *testing.T) {
	socket := func(parts ...string) string { return Places{State: filepath.Join(parts...)}.Socket() }
	if got := socket("/no-such/state"); got != "/no-such/state/luc.sock" {
		t.Error(got)
	}
	dir := t.TempDir()
	long, link := filepath.Join(dir, strings.Repeat("x", 120)), filepath.Join(dir, "link")
	if err := errors.Join(os.Mkdir(long, 0o700), os.Symlink(long, link)); err != nil {
		t.Fatal(err)
	}
	if got := socket(long, "state"); len(got) > maxSocketPath || got != socket(link, "state") || got == socket(long, "other") {
		t.Errorf("%s, and through the link %s", got, socket(link, "state"))
	}
}

func TestTryLock(t *testing.T) {
	p := Places{State: filepath.Join(t.TempDir(), "state")}
	if err := os.Mkdir(p.State, 0o755); err != nil || p.Exists() {
		t.Fatalf("%v, exists: %v", err, p.Exists())
	}
	for range 2 {
		held, err := p.TryLock()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := p.TryLock(); !errors.Is(err, ErrLocked) {
			t.Errorf("second lock: %v", err)
		}
		held.Close()
	}
	if info, _ := os.Stat(p.State); info.Mode().Perm() != 0o700 || !p.Exists() {
		t.Errorf("mode %v, exists: %v", info.Mode(), p.Exists())
	}
	if _, err := (Places{State: filepath.Join(p.Lock(), "below")}).TryLock(); err == nil || !strings.Contains(err.Error(), "LUC_HOME") {
		t.Errorf("below a file: %v", err)
	}
}
