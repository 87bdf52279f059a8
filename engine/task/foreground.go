package task

import "sync"

// Foreground is the commands that calls wait for, and that the user may send to the background.
type Foreground struct {
	mu       sync.Mutex
	commands map[callKey]chan struct{}
}

type callKey struct{ session, call string }

func (f *Foreground) add(sessionID, callID string) (toBackground <-chan struct{}, done func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.commands == nil {
		f.commands = map[callKey]chan struct{}{}
	}
	key := callKey{sessionID, callID}
	f.commands[key] = make(chan struct{})
	return f.commands[key], func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.commands, key)
	}
}

// SendToBackground makes jobs of a session's commands, or of one call's, and returns those calls.
func (f *Foreground) SendToBackground(sessionID, callID string) (calls []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key, signal := range f.commands {
		if key.session == sessionID && (callID == "" || key.call == callID) {
			close(signal)
			delete(f.commands, key)
			calls = append(calls, key.call)
		}
	}
	return calls
}
