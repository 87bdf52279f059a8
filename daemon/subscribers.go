package daemon

import (
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/server"
)

// subscribers are the connections that called daemon/subscribe.
type subscribers struct {
	mu sync.Mutex
	// conns says of each whether it wants every change, or only those of status.
	conns map[*server.Conn]bool
}

func newSubscribers() *subscribers { return &subscribers{conns: map[*server.Conn]bool{}} }

func (s *subscribers) add(conn *server.Conn, everyChange bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns[conn] = everyChange
}

func (s *subscribers) remove(conn *server.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, conn)
}

// publish drops a subscriber that has no room, so that none misses a change
// without knowing.
func (s *subscribers) publish(before, after api.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var encoded []byte
	for conn, everyChange := range s.conns {
		if !everyChange && before.Status == after.Status {
			continue
		}
		if encoded == nil {
			encoded, _ = api.Encode(after) // a Session always encodes
		}
		if !conn.Outbox.Notify(api.SessionNotice.Name, encoded) {
			conn.Close()
		}
	}
}
