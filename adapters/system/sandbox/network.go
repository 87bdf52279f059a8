package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

var errNoServer = errors.New("no sandboxed command of the session listens there")

// Dial connects to a server that a session's sandboxed command runs on their own loopback.
func (s *Sandbox) Dial(ctx context.Context, session string, port int) (net.Conn, error) {
	loopback, found := s.pool.FindLoopback(session)
	if !found || s.hostPorts.has(loopback, port) {
		return nil, errNoServer
	}
	return netproxy.DialFirst(ctx, loopback.Dialer(), netproxy.LoopbackAddresses(), port)
}

func (s starter) proxyOptions(cmd tool.Command) netproxy.Options {
	client := func(name string) string { return tool.Getenv(cmd.Env, name) }
	return netproxy.Options{
		Access: s.policy.Network,
		Routes: func() (netproxy.Routes, error) { return netproxy.ReadRoutes(client) },
		Notice: cmd.Notice,
	}
}

// startInNamespaces starts a command with a proxy on a port of its own in the session's loopback. env is
// the command's environment but for the proxy, and cmd still has the client's.
func (s starter) startInNamespaces(cmd tool.Command, env []string, c *proc.Confinement, goProxy string) (tool.Process, error) {
	pool := s.sandbox.pool
	loopback, listener, release, err := pool.ListenInside(s.owner.Session)
	if err != nil {
		c.Release()
		return nil, fmt.Errorf("set up the sandbox's proxy: %w", err)
	}
	defer release()
	options := s.proxyOptions(cmd)
	options.Inside = func(ctx context.Context, port int) (net.Conn, error) {
		return s.sandbox.Dial(ctx, s.owner.Session, port)
	}
	user := &portUser{proxy: netproxy.New(options), started: make(chan struct{})}
	defer close(user.started)
	cmd.Env = proxyEnviron(env, user.proxy.Serve(listener))

	listed := slices.DeleteFunc(s.listedLocalPorts(), func(t netproxy.Target) bool { return t.Port == 0 })
	leave := s.sandbox.hostPorts.join(loopback, user, append(listed, localTargets(goProxy)...))
	user.process, err = pool.StartConfined(s.owner, cmd, c, func() {
		leave()
		user.proxy.Close()
	})
	return user.process, err
}

// startUnderProfile starts a command on macOS. There the loopback is the machine's, so the proxy has a password.
func (s starter) startUnderProfile(cmd tool.Command, env []string, p paths) (tool.Process, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("set up the sandbox's proxy: %w", err)
	}
	options := s.proxyOptions(cmd)
	options.Password = rand.Text()
	proxy := netproxy.New(options)
	cmd.Env = proxyEnviron(env, proxy.Serve(listener))
	network := s.networkRules(listener.Addr().(*net.TCPAddr).Port)
	return s.sandbox.pool.StartConfined(s.owner, underProfile(cmd, p, network), nil, proxy.Close)
}

// listedLocalPorts returns what the settings list of this machine's loopback. The port 0 stands for all.
func (s starter) listedLocalPorts() (targets []netproxy.Target) {
	for _, pattern := range s.policy.Network.Allowed {
		target := netproxy.Target{Host: pattern.Host, Port: pattern.Port}
		if !pattern.Below && netpolicy.Loopback(pattern.Host) && s.policy.Network.Denies(target) == nil {
			targets = append(targets, target)
		}
	}
	return targets
}
