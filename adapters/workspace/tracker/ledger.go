package tracker

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// ledger is a view on the disk: a compressed page with all its paths, and then a page for each later change.
// It has no object ids, since the sources' trees have those. It is not synced, and a later page may be cut short.
type ledger struct {
	path string
	// file is nil if the next save has to start a new one.
	file    *os.File
	encoder *gob.Encoder
	// version grows with each page, also from one daemon to the next.
	version uint64
	// changed has the paths for the next page, and sourcesChanged says that one is due even without any.
	changed        map[string]bool
	sourcesChanged bool
	// appended counts the lines after the first page.
	appended int
}

type page struct {
	Version uint64
	Sources []origin
	Lines   []line
}

// line is what is known of a path. With neither an entry nor Ignored, it takes the path out.
type line struct {
	Path    string
	Entry   entry
	Ignored bool
}

// savedView is what a ledger held. Its borrowed entries lack their objects.
type savedView struct {
	version uint64
	sources []origin
	entries map[string]entry
	ignored map[string]bool
}

func (p *Pool) ledgerDir() string { return filepath.Join(p.options.Dir, "ledgers") }

func (p *Pool) ledgerPath(root string) string {
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(p.ledgerDir(), hex.EncodeToString(sum[:16]))
}

func newLedger(path string) *ledger { return &ledger{path: path, changed: map[string]bool{}} }

// note puts a path on the next page.
func (l *ledger) note(path string) { l.changed[path] = true }

func (l *ledger) save(v *view, entries map[string]entry) error {
	const minLinesToRewrite = 10_000
	var err error
	switch {
	case l.file == nil || l.appended > max(minLinesToRewrite, len(entries)):
		err = l.rewrite(v, entries)
	case len(l.changed) > 0 || l.sourcesChanged:
		l.appended += len(l.changed)
		err = l.encoder.Encode(l.nextPage(v, entries, slices.Collect(maps.Keys(l.changed))))
	}
	if err != nil {
		l.close()
		return err
	}
	if len(l.changed) > 0 {
		l.changed = map[string]bool{}
	}
	l.sourcesChanged = false
	return nil
}

func (l *ledger) nextPage(v *view, entries map[string]entry, paths []string) page {
	l.version = max(l.version+1, uint64(time.Now().UnixNano()))
	next := page{Version: l.version, Lines: make([]line, len(paths))}
	for _, s := range v.sources {
		next.Sources = append(next.Sources, s.origin)
	}
	for i, path := range paths {
		_, isIgnored := v.ignored[path]
		next.Lines[i] = line{Path: path, Entry: entries[path], Ignored: isIgnored}
	}
	return next
}

func (l *ledger) rewrite(v *view, entries map[string]entry) error {
	l.close()
	paths := slices.AppendSeq(slices.Collect(maps.Keys(entries)), maps.Keys(v.ignored))
	slices.Sort(paths) // so that they compress well
	var first bytes.Buffer
	compressor, err := flate.NewWriter(&first, flate.BestSpeed)
	if err != nil {
		return err
	}
	err = errors.Join(gob.NewEncoder(compressor).Encode(l.nextPage(v, entries, paths)), compressor.Close())
	if err != nil {
		return err
	}
	err = os.MkdirAll(filepath.Dir(l.path), 0o700)
	if err != nil {
		return err
	}
	l.file, err = os.CreateTemp(filepath.Dir(l.path), "new-")
	if err != nil {
		return err
	}
	l.encoder = gob.NewEncoder(l.file)
	l.appended = 0
	err = l.encoder.Encode(first.Bytes())
	if err == nil {
		err = os.Rename(l.file.Name(), l.path)
	}
	if err != nil {
		_ = os.Remove(l.file.Name())
	}
	return err
}

func (l *ledger) close() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}

// readLedger returns as much of a ledger as is whole. If that is nothing, the version is 0.
func readLedger(path string) savedView {
	saved := savedView{entries: map[string]entry{}, ignored: map[string]bool{}}
	file, err := os.Open(path)
	if err != nil {
		return saved
	}
	defer file.Close()
	decoder := gob.NewDecoder(file)
	var first []byte
	var next page
	err = decoder.Decode(&first)
	if err == nil {
		err = gob.NewDecoder(flate.NewReader(bytes.NewReader(first))).Decode(&next)
	}
	for err == nil {
		saved.apply(next)
		next = page{}
		err = decoder.Decode(&next)
	}
	return saved
}

func (s *savedView) apply(p page) {
	s.version = p.Version
	s.sources = p.Sources
	for _, l := range p.Lines {
		delete(s.entries, l.Path)
		delete(s.ignored, l.Path)
		if l.Entry.exists() {
			s.entries[l.Path] = l.Entry
		}
		if l.Ignored {
			s.ignored[l.Path] = true
		}
	}
}
