package shell

import (
	"io"
	"sync"
	"time"
)

// holdTime is how long an unfinished line may wait to be overwritten.
const holdTime = 250 * time.Millisecond

// stream writes a command's output to out as clean text, in whole runes. A line
// that stays unfinished, such as "Connecting...", is shown after holdTime.
type stream struct {
	mu      sync.Mutex
	out     io.Writer
	cleaner cleaner
	timer   *time.Timer // set while a line waits
	wroteAt time.Time
}

func newStream(out io.Writer) *stream { return &stream{out: out} }

// Write never fails, since the command runs on whatever becomes of its output.
func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wroteAt = time.Now()
	s.emit(s.cleaner.feed(p))
	if s.timer == nil && s.cleaner.holding() {
		var timer *time.Timer
		timer = time.AfterFunc(holdTime, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.timer == timer {
				s.timer = nil
				s.emit(s.cleaner.reveal())
			}
		})
		s.timer = timer
	}
	return len(p), nil
}

// hasPaused reports whether there has been output, and none for so long since.
func (s *stream) hasPaused(pause time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.wroteAt.IsZero() && time.Since(s.wroteAt) >= pause
}

// redirect sends the output from here on elsewhere.
func (s *stream) redirect(out io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out = out
}

// Close writes the last line. Nothing is written after it returns.
func (s *stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopTimer()
	s.emit(s.cleaner.finish())
}

func (s *stream) emit(text []byte) {
	if len(text) > 0 {
		s.stopTimer()
		_, _ = s.out.Write(text)
	}
}

func (s *stream) stopTimer() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
}
