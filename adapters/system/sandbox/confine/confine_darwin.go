package confine

import (
	"errors"
	"syscall"
)

// Run fails: on macOS the command line itself asks for the sandbox.
func (Spec) Run(func() error) error { return errors.ErrUnsupported }

// LandlockABI reports that there is no Landlock.
func LandlockABI() int { return 0 }

// NamespaceAttempts reports that there is no way to make namespaces.
func NamespaceAttempts() []*syscall.SysProcAttr { return nil }

// PrepareNamespaces fails.
func PrepareNamespaces() error { return errors.ErrUnsupported }
