package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/jsonl"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/model"
)

const (
	// keyLife is how long what a command printed is used again.
	keyLife = 5 * time.Minute
	// commandWait leaves time to unlock a password manager.
	commandWait  = 2 * time.Minute
	maxKeyOutput = 1 << 20
)

// output runs a program of the user's and returns what it printed.
func (s Setup) output(ctx context.Context, argv []string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandWait, fmt.Errorf("%s did not finish within %s", argv[0], commandWait))
	defer cancel()
	cmd, err := jsonl.Command(argv[0], argv[1:], "/", s.Environ())
	if err != nil {
		return nil, err
	}
	out, complaint, exit, err := proc.Capture(ctx, s.Processes, cmd, maxKeyOutput)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("it exited with code %d: %.300s", exit.Code, strings.TrimSpace(complaint))
	}
	return out, cmp.Or(context.Cause(ctx), err)
}

// commandKeys remembers what key commands printed, by command and environment.
type commandKeys struct {
	expiring[[sha256.Size]byte, string]
}

func (k *commandKeys) run(ctx context.Context, s Setup, d Definition) (string, error) {
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q", d.KeyCommand, slices.Sorted(slices.Values(s.Environ()))))
	if key, fresh := k.load(id); fresh {
		return key, nil
	}
	out, err := s.output(ctx, []string{"/bin/sh", "-c", d.KeyCommand})
	if err != nil {
		return "", fmt.Errorf("its api_key_command failed: %w", err)
	}
	key, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n") // pass prints notes after it
	if key = strings.TrimSpace(key); key == "" || !IsKey(key) {
		return "", errors.New("its api_key_command must print the key as its first line")
	}
	k.store(id, key, keyLife)
	return key, nil
}

// forgetful has key commands run again once a provider has refused a key.
type forgetful struct {
	model.Provider
	keys *commandKeys
}

func (f forgetful) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	reply, err := f.Provider.Stream(ctx, req, progress)
	if refusal, refused := errors.AsType[*model.Error](err); refused && refusal.Status == http.StatusUnauthorized {
		f.keys.clear()
	}
	return reply, err
}
