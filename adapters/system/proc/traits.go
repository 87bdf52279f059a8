package proc

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"

	"golang.org/x/sys/unix"
)

// TraitsVariable carries a client's traits inside its environment, so that they
// reach whatever is started with that environment. No program sees the variable.
const TraitsVariable = "LUC_TRAITS"

// Traits are what a process hands down to its children besides its variables and
// umask. The fields that a system does not show stay zero.
type Traits struct {
	Nice int
	// Policy is that of the CPU scheduler, if it is batch or idle.
	Policy     uint32
	IOPriority int
	CPUs       []int
	// Limits are by resource, such as unix.RLIMIT_NOFILE.
	Limits map[int]unix.Rlimit
}

// Encode returns the value of TraitsVariable that gives these traits to the
// children of a daemon with the traits daemon. It is empty if the two are the same.
func (t Traits) Encode(daemon Traits) string {
	if reflect.DeepEqual(t, daemon) {
		return ""
	}
	differing := map[int]unix.Rlimit{}
	for resource, limit := range t.Limits {
		if limit != daemon.Limits[resource] {
			differing[resource] = limit
		}
	}
	t.Limits = differing
	encoded, _ := json.Marshal(t) // it holds only numbers
	return string(encoded)
}

// decodeTraits returns nil for "", which stands for the daemon's own traits.
func decodeTraits(encoded string) (traits *Traits, err error) {
	if encoded == "" {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(encoded), &traits); err != nil {
		return nil, fmt.Errorf("the variable %s is luc's own; do not set it", TraitsVariable)
	}
	return traits, nil
}

// Shortfall names a way in which a daemon with these traits is worse off than a
// client, and which an ordinary user cannot undo. It is empty if there is none.
func (t Traits) Shortfall(client Traits) string {
	if t.Nice > client.Nice {
		return fmt.Sprintf("a lower priority (nice %d)", t.Nice)
	}
	if t.Policy == idlePolicy && client.Policy != idlePolicy {
		return "a lower priority (the idle scheduling policy)"
	}
	for _, limit := range []struct {
		resource int
		name     string
	}{
		{unix.RLIMIT_CPU, "CPU time"},
		{unix.RLIMIT_FSIZE, "file size"},
		{unix.RLIMIT_DATA, "memory"},
		{unix.RLIMIT_AS, "virtual memory"},
		{unix.RLIMIT_STACK, "stack size"},
		{unix.RLIMIT_NOFILE, "open files"},
		{unix.RLIMIT_NPROC, "processes"},
		{unix.RLIMIT_CORE, "core files"},
	} {
		own := t.Limits[limit.resource]
		most := own.Max
		switch limit.resource {
		case unix.RLIMIT_CPU, unix.RLIMIT_FSIZE, unix.RLIMIT_DATA, unix.RLIMIT_AS:
			most = own.Cur // these bind the daemon's own work too
		case unix.RLIMIT_NOFILE, unix.RLIMIT_NPROC:
			const ample = 1 << 16 // above this, ordinary logins differ and nothing notices
			if most >= ample {
				continue
			}
		}
		if most < client.Limits[limit.resource].Cur {
			return "a lower limit on " + limit.name
		}
	}
	return ""
}

// applyLimits gives this process the limits, as far as its own hard limits allow.
func (t *Traits) applyLimits() {
	if t == nil {
		return
	}
	for resource, limit := range t.Limits {
		if unix.Setrlimit(resource, &limit) == nil {
			continue
		}
		var own unix.Rlimit
		if unix.Getrlimit(resource, &own) == nil {
			_ = unix.Setrlimit(resource, &unix.Rlimit{Cur: min(limit.Cur, own.Max), Max: own.Max})
		}
	}
}

// onThread runs fork on a thread that is scheduled as the traits say, and that
// ends afterwards: the supervisor must stay quick to kill.
func (t *Traits) onThread(fork func()) {
	if t == nil {
		fork()
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		t.applyScheduling()
		fork()
	}()
	<-done
}
