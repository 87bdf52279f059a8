package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/luc-harness/luc/adapters/system/netproxy"
)

// Forward leads a port of this machine's loopback to a port of a session's.
type Forward struct{ Port, LocalPort int }

type forward struct {
	Forward
	session  string
	listener net.Listener
	cancel   context.CancelFunc
}

// forwards are those of all sessions, oldest first.
type forwards struct {
	mu  sync.Mutex
	all []*forward
}

// Forward starts a forward, unless it is there already. It lasts until the session ends, whether or not
// a server listens. If localPort is 0, it is port where that is free, and else any that is.
func (s *Sandbox) Forward(session string, port, localPort int) (Forward, error) {
	if level, _ := s.level(false); level != Namespaces {
		return Forward{}, fmt.Errorf("commands have no loopback of their own here; if one listens, open http://localhost:%d", port)
	}
	s.forwards.mu.Lock()
	defer s.forwards.mu.Unlock()
	for _, f := range s.forwards.all {
		if f.session == session && f.Port == port && (localPort == 0 || localPort == f.LocalPort) {
			return f.Forward, nil
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(cmp.Or(localPort, port)))
	if err != nil && localPort == 0 {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return Forward{}, fmt.Errorf("%w; name another local port, or none to get a free one", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	f := &forward{Forward{port, listener.Addr().(*net.TCPAddr).Port}, session, listener, cancel}
	s.forwards.all = append(s.forwards.all, f)
	go netproxy.Accept(listener, func(outside net.Conn) {
		defer outside.Close()
		if inside, err := s.Dial(ctx, session, port); err == nil {
			netproxy.Relay(ctx, outside, inside)
		}
	})
	return f.Forward, nil
}

// Forwards lists a session's forwards.
func (s *Sandbox) Forwards(session string) (list []Forward) {
	s.forwards.mu.Lock()
	defer s.forwards.mu.Unlock()
	for _, f := range s.forwards.all {
		if f.session == session {
			list = append(list, f.Forward)
		}
	}
	return list
}

// StopForwards ends a session's forwards to a port, or all of them if that is 0, and returns them.
func (s *Sandbox) StopForwards(session string, port int) []Forward {
	return s.forwards.stop(func(f *forward) bool { return f.session == session && (port == 0 || f.Port == port) })
}

func (fs *forwards) stop(chosen func(*forward) bool) (stopped []Forward) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.all {
		if chosen(f) {
			f.listener.Close()
			f.cancel()
			stopped = append(stopped, f.Forward)
		}
	}
	fs.all = slices.DeleteFunc(fs.all, chosen)
	return stopped
}
