package tracker

import (
	"crypto/rand"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

// heartbeat is how often a marker's time is set while its work is open.
const heartbeat = 500 * time.Millisecond

// marker is all that the next daemon needs to know of some work, besides the ledger.
type marker struct {
	Root    string
	Work    workspace.Work
	Started time.Time
	// Ledger is the version of the ledger at the start. It is 0 if only the Named paths are covered.
	Ledger   uint64
	GitMarks map[string]gitMark

	// Targets are the work's Paths, and Indexed the directories among them that the index covers.
	Targets, Indexed []string
	// Named has the entries of the paths that are covered for the work's sake.
	Named map[string]entry
	// Large and Barred have a stamp for each of the work's Paths that cannot be covered.
	Large, Barred map[string]uint64

	Charges   map[string][]charge
	Uncovered map[string]string

	// Ended says that Result has taken the place of Charges and Uncovered, at EndedAt.
	Ended   bool
	EndedAt time.Time
	Result  api.Changes
}

func (m *marker) makeMaps() {
	m.Named = map[string]entry{}
	m.Large = map[string]uint64{}
	m.Barred = map[string]uint64{}
	m.Charges = map[string][]charge{}
	m.Uncovered = map[string]string{}
}

func (p *Pool) markerDir() string { return filepath.Join(p.options.Dir, "work") }

// hold keeps the content of some changes alive until their marker is forgotten.
func (p *Pool) hold(markerPath string, changes api.Changes) {
	var ids []string
	for _, c := range changes.Changes {
		ids = append(ids, c.Before.Content, c.After.Content)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unlogged[markerPath] = ids
}

func (p *Pool) forget(markerPath string) {
	_ = os.Remove(markerPath)
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.unlogged, markerPath)
}

// markerFile holds one version of a marker after another. The last that is whole counts.
type markerFile struct {
	path    string
	file    *os.File
	encoder *gob.Encoder
	// Closing stopped ends the heartbeat.
	stopped chan struct{}
	beating sync.WaitGroup
}

// createMarker writes a new marker, and starts its heartbeat.
func createMarker(dir string, m *marker) (*markerFile, error) {
	err := os.MkdirAll(dir, 0o700)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, rand.Text())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	f := &markerFile{path: path, file: file, encoder: gob.NewEncoder(file), stopped: make(chan struct{})}
	err = f.encoder.Encode(m)
	if err != nil {
		f.close()
		_ = os.Remove(path)
		return nil, err
	}
	f.beating.Go(func() { beat(path, f.stopped) })
	return f, nil
}

func beat(path string, stopped <-chan struct{}) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-stopped:
			return
		case now := <-ticker.C:
			_ = os.Chtimes(path, now, now)
		}
	}
}

// write adds a version. Nothing can follow one that was cut short, so from then on the file is replaced.
func (f *markerFile) write(m *marker) error {
	if f.encoder != nil && f.encoder.Encode(m) == nil {
		return nil
	}
	f.encoder = nil
	return disk.ReplaceFrom(f.path, 0o600, func(w io.Writer) error { return gob.NewEncoder(w).Encode(m) })
}

func (f *markerFile) close() {
	if f.file != nil {
		close(f.stopped)
		f.beating.Wait()
		f.file.Close()
		f.file = nil
	}
}

// readMarker returns the last whole version of a marker, or nil, and the time of its last heartbeat.
func readMarker(path string) (*marker, time.Time) {
	file, err := os.Open(path)
	if err != nil {
		return nil, time.Time{}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, time.Time{}
	}
	var last *marker
	decoder := gob.NewDecoder(file)
	for {
		next := &marker{}
		next.makeMaps()
		if decoder.Decode(next) != nil {
			return last, info.ModTime()
		}
		last = next
	}
}
