package provider

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/provider/bedrock"
	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/system/jsonl"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// keyTTL is how long what a command printed is used again.
	keyTTL = 5 * time.Minute
	// commandTimeout leaves time to unlock a password manager.
	commandTimeout = 2 * time.Minute
	maxKeyOutput   = 1 << 20
)

// runCommand runs a program in the client's environment and returns what it printed.
func (s Setup) runCommand(ctx context.Context, argv []string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("%s did not finish within %s", argv[0], commandTimeout))
	defer cancel()
	cmd, err := s.command(argv)
	if err != nil {
		return nil, err
	}
	out, stderr, exit, err := proc.Capture(ctx, s.Processes, cmd, maxKeyOutput)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case exit.Code != 0:
		return nil, fmt.Errorf("it exited with code %d: %.300s", exit.Code, strings.TrimSpace(stderr))
	}
	return out, nil
}

// command finds a program on the client's PATH, except that bedrock.HelperName is luc's own binary.
func (s Setup) command(argv []string) (tool.Command, error) {
	if argv[0] != bedrock.HelperName {
		return jsonl.Command(argv[0], argv[1:], "/", s.Environ())
	}
	self := "/proc/self/exe" // This is still there after an upgrade has replaced the file.
	if runtime.GOOS != "linux" {
		var err error
		self, err = os.Executable()
		if err != nil {
			return tool.Command{}, err
		}
	}
	return tool.Command{Path: self, Args: argv, Dir: "/", Env: s.Environ(), Umask: 0o077}, nil
}

// commandKeys remembers what key commands printed, by command and environment.
type commandKeys struct {
	ttlCache[[sha256.Size]byte, string]
}

// get returns the key that a provider's api_key_command prints.
func (k *commandKeys) get(ctx context.Context, s Setup, d Definition) (string, error) {
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q", d.KeyCommand, slices.Sorted(slices.Values(s.Environ()))))
	if key, fresh := k.load(id); fresh {
		return key, nil
	}
	out, err := s.runCommand(ctx, []string{"/bin/sh", "-c", d.KeyCommand})
	if err != nil {
		return "", fmt.Errorf("its api_key_command failed: %w", err)
	}
	key, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n") // The password manager pass prints notes after the key.
	key = strings.TrimSpace(key)
	if key == "" || !IsHeaderSafe(key) {
		return "", errors.New("its api_key_command must print the key as its first line")
	}
	k.store(id, key, keyTTL)
	return key, nil
}

// keyRefresher has key commands run again once a provider has refused a key.
type keyRefresher struct {
	model.Provider
	keys *commandKeys
}

func (r keyRefresher) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	reply, err := r.Provider.Stream(ctx, req, progress)
	if apierror.HasStatus(err, http.StatusUnauthorized) {
		r.keys.clear()
	}
	return reply, err
}
