package wire

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Places are the folders that an environment points luc to.
type Places struct {
	// User is the home directory.
	User string
	// Home holds the user's assets and settings.
	Home string
	// Config is the XDG folder for settings, read before Home.
	Config string
	// State holds the database, blobs, logs and usually the socket.
	State string
}

// Variables returns an environment, given as KEY=value, as initialize carries it.
func Variables(environ []string) map[string]string {
	variables := map[string]string{}
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok {
			variables[name] = value
		}
	}
	return variables
}

// Locate reads LUC_HOME, HOME and the XDG variables. Without HOME it uses the
// account's home directory, and without that a private temporary folder.
func Locate(getenv func(string) string) (Places, error) {
	home := getenv("HOME")
	if home == "" {
		home = accountHome()
	}
	xdg := func(variable, fallback string) string {
		if dir := getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, "luc")
		}
		return filepath.Join(home, fallback, "luc")
	}
	p := Places{
		User:   home,
		Home:   filepath.Join(home, ".luc"),
		Config: xdg("XDG_CONFIG_HOME", ".config"),
		State:  xdg("XDG_STATE_HOME", ".local/state"),
	}
	if dir := getenv("LUC_HOME"); dir != "" {
		p.Home = dir
		p.State = filepath.Join(dir, "state")
	}
	for _, dir := range []*string{&p.User, &p.Home, &p.Config, &p.State} {
		abs, err := filepath.Abs(*dir)
		if err != nil {
			return p, fmt.Errorf("cannot locate %s; set LUC_HOME to an absolute path: %w", *dir, err)
		}
		*dir = abs
	}
	if home == privateTemp() && getenv("LUC_HOME") == "" {
		return p, MakePrivate(home)
	}
	return p, nil
}

func accountHome() string {
	if u, err := user.Current(); err == nil && u.HomeDir != "" && u.HomeDir != "/" {
		return u.HomeDir
	}
	return privateTemp()
}

// privateTemp ignores TMPDIR, on which a client and its daemon may disagree.
func privateTemp() string { return fmt.Sprintf("/tmp/luc-%d", os.Getuid()) }

// maxSocketPath is the limit of macOS; Linux allows 107 bytes.
const maxSocketPath = 103

// Socket returns the socket's path: in the state folder if that is short enough.
func (p Places) Socket() string {
	state := resolved(p.State) // every spelling of the folder must give one answer
	if path := filepath.Join(state, "luc.sock"); len(path) <= maxSocketPath {
		return path
	}
	sum := sha256.Sum256([]byte(state))
	return filepath.Join(privateTemp(), fmt.Sprintf("%x.sock", sum[:8]))
}

// resolved follows the links in a path whose end may not exist yet.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// Lock returns the file on which the running daemon holds a flock.
func (p Places) Lock() string { return filepath.Join(p.State, "luc.lock") }

// Log returns the daemon's current log file.
func (p Places) Log() string { return filepath.Join(p.State, "logs", "luc.log") }

// MakePrivate makes sure that dir exists and that only this user can enter it.
func MakePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("%w; set LUC_HOME to a folder that you can write to", err)
	}
	// Lstat first: a link that someone else planted must not pass for its target.
	for _, stat := range []func(string) (os.FileInfo, error){os.Lstat, os.Stat} {
		info, err := stat(dir)
		if err != nil {
			return err
		}
		if sys, ok := info.Sys().(*syscall.Stat_t); ok && int(sys.Uid) != os.Getuid() {
			return fmt.Errorf("%s belongs to user %d; remove it, or set LUC_HOME to a folder of your own", dir, sys.Uid)
		}
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return fmt.Errorf("%w; set LUC_HOME to a folder that you can write to", err)
	}
	return nil
}

// DaemonKeeps reports whether a daemon that is started on demand has a variable of
// its first client's: only what says where its files are and how it runs.
func DaemonKeeps(name string) bool {
	kept := []string{
		"HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "LUC_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME",
		"XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "GORACE", "GOCOVERDIR",
	}
	return slices.Contains(kept, name) || strings.HasPrefix(name, "LUC_DAEMON_") || strings.HasPrefix(name, "LUC_LIMITS_")
}
