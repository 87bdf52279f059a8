package daemon

import (
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/server"
)

// subscribers are the connections that called daemon/subscribe.
type subscribers struct {
	mu    sync.Mutex
	conns map[*server.Conn]bool
}

func newSubscribers() *subscribers { return &subscribers{conns: map[*server.Conn]bool{}} }

func (s *subscribers) add(conn *server.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns[conn] = true
}

func (s *subscribers) remove(conn *server.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, conn)
}

// publish drops a subscriber that has no room, so that none misses a change
// without knowing.
func (s *subscribers) publish(changed api.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.conns) == 0 {
		return
	}
	encoded, _ := api.Encode(changed) // a Session always encodes
	for conn := range s.conns {
		if !conn.Outbox.Notify(api.SessionNotice.Name, encoded) {
			conn.Close()
		}
	}
}
