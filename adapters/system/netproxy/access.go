package netproxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/engine/tool"
)

// Access says which hosts a command may reach.
type Access struct {
	// Allowed are the listed hosts.
	Allowed []netpolicy.HostPattern
	Denied  []Denial
	// OnlyListed names the setting by which nobody is asked about other hosts, or is empty.
	OnlyListed string
	// Gate has the last word on each connection. If it is nil, only listed hosts are reached.
	Gate tool.HostGate
}

// Denial is a pattern of hosts that are never reached, and the setting that has it.
type Denial struct {
	netpolicy.HostPattern
	Source string
}

// Target is a port of a canonical host.
type Target struct {
	Host string
	Port int
}

func (t Target) String() string { return net.JoinHostPort(t.Host, strconv.Itoa(t.Port)) }

// lists reports whether a target is listed. A wildcard does not cover a private one.
func (a Access) lists(t Target, private bool) bool {
	return slices.ContainsFunc(a.Allowed, func(p netpolicy.HostPattern) bool {
		return p.Matches(t.Host, t.Port) && (!private || !p.Below)
	})
}

// Denies returns why a target is never reached, or nil.
func (a Access) Denies(t Target) error {
	for _, denial := range a.Denied {
		if denial.Matches(t.Host, t.Port) {
			return fmt.Errorf("the settings deny %s (%s)", denial.HostPattern, denial.Source)
		}
	}
	return nil
}

// checkName judges a target before its name is looked up, since a lookup itself carries data out.
func (a Access) checkName(ctx context.Context, t Target) error {
	if err := a.Denies(t); err != nil {
		return err
	}
	return a.ask(ctx, t, netpolicy.PrivateWithoutLookup(t.Host))
}

// checkAddresses judges where the name of an allowed target has turned out to lead.
func (a Access) checkAddresses(ctx context.Context, t Target, addresses []netip.Addr) error {
	unlistedPrivate := false
	for _, address := range addresses {
		byAddress := Target{address.Unmap().String(), t.Port}
		if err := a.Denies(byAddress); err != nil {
			return err
		}
		unlistedPrivate = unlistedPrivate || netpolicy.Private(address) && !a.lists(byAddress, true)
	}
	if !unlistedPrivate || a.lists(t, true) || netpolicy.PrivateWithoutLookup(t.Host) {
		return nil
	}
	if err := a.ask(ctx, t, true); err != nil {
		return fmt.Errorf("it is on this machine or a private network, and %w", err)
	}
	return nil
}

func (a Access) ask(ctx context.Context, t Target, private bool) error {
	listed := a.lists(t, private)
	switch {
	case !listed && a.OnlyListed != "":
		return fmt.Errorf("the settings allow only the hosts that they list (%s)", a.OnlyListed)
	case a.Gate != nil:
		return a.Gate(ctx, tool.HostRequest{Host: t.Host, Port: t.Port, Private: private, Listed: listed, Companions: companions(t.Host)})
	case !listed:
		return errors.New("it is not in the setting sandbox.allowed_hosts")
	}
	return nil
}
