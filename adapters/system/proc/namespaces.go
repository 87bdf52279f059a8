package proc

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
)

var errRoomClosed = errors.New("the sandbox ended")

// room is the daemon's hold on the namespaces that a session's confined commands
// share. Its first process, the keeper, starts the supervisors inside, since a
// Go program cannot enter a user namespace. A room lasts as long as it has one.
type room struct {
	session string
	ready   chan struct{} // closed once keeper or err is set
	keeper  *link
	err     error
	gone    chan struct{} // closed when every process in it is

	talk sync.Mutex // held for an exchange with the keeper

	mu     sync.Mutex
	users  int
	closed bool
}

// spawnInRoom starts a supervisor in the session's room, opening one if need be.
func (p *Pool) spawnInRoom(session string) (*link, error) {
	for {
		r, first := p.joinRoom(session)
		if first {
			p.openRoom(r)
		}
		if <-r.ready; r.err != nil {
			return nil, r.err
		}
		l, err := r.spawn()
		if err == nil {
			return l, nil
		}
		r.leave()
		if first || !errors.Is(err, errRoomClosed) {
			return nil, err
		}
	}
}

func (p *Pool) joinRoom(session string) (r *room, first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r := p.rooms[session]; r != nil && r.join() {
		return r, false
	}
	p.rooms[session] = &room{session: session, users: 1, ready: make(chan struct{}), gone: make(chan struct{})}
	return p.rooms[session], true
}

func (p *Pool) openRoom(r *room) {
	defer close(r.ready)
	r.keeper, r.err = spawnKeeper(p.image)
	p.alive.Go(func() {
		if r.keeper != nil {
			r.keeper.reap()
		}
		r.close()
		close(r.gone)
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.rooms[r.session] == r {
			delete(p.rooms, r.session)
		}
	})
}

func spawnKeeper(binary *image) (keeper *link, err error) {
	err = errors.ErrUnsupported
	for _, attributes := range confine.RoomAttempts() {
		if keeper, err = spawn(binary, keepFlag, attributes); err == nil {
			return keeper, nil
		}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return nil, fmt.Errorf("make namespaces: %w", err)
}

func (r *room) join() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.users++
	return !r.closed
}

func (r *room) leave() {
	r.mu.Lock()
	r.users--
	last := r.users == 0
	r.closed = r.closed || last
	r.mu.Unlock()
	if last {
		r.close()
	}
}

// close makes the keeper kill everything in the room.
func (r *room) close() {
	r.mu.Lock() // joinRoom takes it under the pool's lock, so it is never held across a wait
	r.closed = true
	r.mu.Unlock()
	if r.keeper != nil {
		_ = r.keeper.sendWithin(patience, message{kind: askKill})
		r.keeper.Close()
	}
}

func (r *room) spawn() (*link, error) {
	ends, err := socketPair()
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "supervisor socket")
	defer theirs.Close()
	ours, err := newWire(ends[0])
	if err != nil {
		return nil, err
	}
	reply, err := r.ask(message{kind: askSupervisor, files: []*os.File{theirs}})
	if err != nil {
		ours.Close()
		return nil, err
	}
	return &link{wire: ours, pid: int(reply.value), room: r}, nil
}

// entrust tells the keeper which placeholders to remove should the daemon die.
func (r *room) entrust(placeholders []string) error {
	if len(placeholders) == 0 {
		return nil
	}
	_, err := r.ask(message{kind: askSweep, body: strings.Join(placeholders, "\x00")})
	return err
}

func (r *room) ask(request message) (reply message, err error) {
	r.talk.Lock()
	defer r.talk.Unlock()
	if err = r.keeper.sendWithin(startLimit, request); err == nil {
		reply, err = r.keeper.receiveWithin(startLimit)
	}
	if err != nil {
		r.close()
		return reply, fmt.Errorf("%w: %w", errRoomClosed, err)
	}
	return reply, reply.failure()
}
