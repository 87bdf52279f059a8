// Package rescue keeps a panic in a goroutine that serves one extension from ending
// the daemon, and with it every other session.
package rescue

import "fmt"

// Panic is the error that a panic has become.
type Panic struct{ Cause any }

func (p *Panic) Error() string { return fmt.Sprintf("luc failed: %v", p.Cause) }

// Run calls work and returns its error, or a *Panic if it panics.
func Run(work func() error) (err error) {
	defer To(func(failure error) { err = failure })
	return work()
}

// To must be deferred directly. It stops a panic, and hands it to fail as a *Panic.
func To(fail func(error)) {
	if cause := recover(); cause != nil {
		fail(&Panic{cause})
	}
}
