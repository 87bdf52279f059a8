package confine

import (
	"errors"
	"syscall"
)

// Run fails: on macOS the command line itself asks for the sandbox.
func (Spec) Run(func() error) error { return errors.ErrUnsupported }

// LandlockABI reports that there is no Landlock.
func LandlockABI() int { return 0 }

// RoomAttempts reports that there is no way to start a room.
func RoomAttempts() []*syscall.SysProcAttr { return nil }

// PrepareRoom fails.
func PrepareRoom() error { return errors.ErrUnsupported }
