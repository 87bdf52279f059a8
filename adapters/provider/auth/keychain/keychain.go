// Package keychain keeps secrets in the system's store: the Secret Service on
// Linux, and the keychain on macOS. Its entries are like those that
// zalando/go-keyring makes for the service "luc".
//
// That library is not used, even in a child process. On Linux it unlocks the login
// collection before it searches, so every look for a key that is not there would
// ask for a password, and it misses entries in other collections. On macOS its
// errors do not tell a locked keychain from a missing one, and luc may put a key in
// a file only when there is no keychain.
package keychain

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/engine/tool"
)

const service = "luc"

// promptTimeout is how long a person has to unlock the store.
const promptTimeout = time.Minute

var (
	// ErrNotFound means that the account has no secret.
	ErrNotFound = errors.New("the keychain has no such entry")
	// ErrUnavailable means that this client has no keychain.
	ErrUnavailable = errors.New("there is no keychain")
	// ErrLocked means that there is a keychain, but nobody unlocked it.
	ErrLocked = errors.New("the keychain is locked; unlock it, or put the key in its environment variable")
)

// Keychain is one client's way to the store. It is safe for concurrent use. Each
// call has a time limit, even if its context has none.
type Keychain struct {
	// Getenv reads the client's environment.
	Getenv func(string) string
	// Processes is used on macOS.
	Processes tool.Processes
}

type store interface {
	get(ctx context.Context, account string) (string, error)
	set(ctx context.Context, account, secret string) error
	delete(ctx context.Context, account string) error
	list(ctx context.Context) ([]string, error)
}

func (k Keychain) store() store {
	if runtime.GOOS == "darwin" {
		return securityTool(k)
	}
	return secretService{address: busAddress(k.Getenv)}
}

// Get returns an account's secret.
func (k Keychain) Get(ctx context.Context, account string) (string, error) {
	if err := checkAccount(account); err != nil {
		return "", err
	}
	return k.store().get(ctx, account)
}

// Set stores an account's secret, in the place of any that it had.
func (k Keychain) Set(ctx context.Context, account, secret string) error {
	if err := checkAccount(account); err != nil {
		return err
	}
	return k.store().set(ctx, account, secret)
}

// Delete removes an account's secret, or fails with ErrNotFound.
func (k Keychain) Delete(ctx context.Context, account string) error {
	if err := checkAccount(account); err != nil {
		return err
	}
	return k.store().delete(ctx, account)
}

// List returns the accounts that have a secret, sorted.
func (k Keychain) List(ctx context.Context) ([]string, error) {
	accounts, err := k.store().list(ctx)
	slices.Sort(accounts)
	return slices.Compact(accounts), err
}

func checkAccount(account string) error {
	if account == "" || !utf8.ValidString(account) || strings.ContainsFunc(account, unicode.IsControl) {
		return fmt.Errorf("%q cannot name a keychain entry; give a provider's id", account)
	}
	return nil
}
