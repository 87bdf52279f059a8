package search

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"strconv"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// scanner searches one file after another. Each worker has its own.
type scanner struct {
	*query
	gaps    *gaps
	skipped *skipped
	window  window
	sieve   sieve
	printer printer
	count   int // matches in the current file
	// foreign is set if the pattern goes beyond ASCII and the current file is not UTF-8.
	foreign bool
}

func newScanner(q *query, out *report, large *largeBuffer) *scanner {
	return &scanner{
		query:   q,
		gaps:    &out.gaps,
		skipped: &out.skipped,
		window:  window{large: large},
		sieve:   sieve{literals: q.expr.literals},
		printer: printer{query: q, maxBytes: out.maxBytes},
	}
}

// searchFiles returns the lines of output for paths, or enough to overflow a result.
func (s *scanner) searchFiles(ctx context.Context, paths []string) []string {
	for _, path := range paths {
		if s.printer.full() || ctx.Err() != nil {
			break
		}
		s.count = 0
		s.foreign = false
		s.printer.startFile(path)
		if err := s.searchFile(ctx, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.gaps.add(path, err)
		}
		if s.foreign && s.count == 0 {
			s.skipped.foreign.add(path)
		}
		switch {
		case s.count > 0 && s.mode == modeFiles:
			s.printer.add(s.printer.name())
		case s.count > 0 && s.mode == modeCount:
			s.printer.add(s.printer.name() + ":" + strconv.Itoa(s.count))
		}
	}
	return s.printer.take()
}

func (s *scanner) searchFile(ctx context.Context, path string) error {
	fd, err := disk.OpenFD(path, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	defer s.window.close()
	isText, err := s.window.open(descriptor(fd))
	if err != nil {
		return err
	}
	if !isText {
		s.skipped.binaries.add(path)
		return nil
	}
	if s.expr.multiline() {
		return s.searchWhole(ctx)
	}
	for from := 0; ; {
		data := s.window.wholeLines()
		if !s.searchLines(ctx, data, from) || s.window.eof || ctx.Err() != nil {
			return nil
		}
		done := len(data)
		if s.mode == modeContent {
			done = s.printer.release(data)
		}
		from = len(data) - done
		if err := s.window.advance(ctx, done); err != nil {
			return err
		}
	}
}

// searchLines searches the lines of data after from, and reports whether the rest
// of the file still matters.
func (s *scanner) searchLines(ctx context.Context, data []byte, from int) bool {
	s.checkEncoding(data[from:])
	s.sieve.reset(data)
	for at := s.sieve.next(from); at < len(data); at = s.sieve.next(at) {
		start := lineStart(data, at)
		at = lineEnd(data, at)
		matches := s.sieve.holdsOthers(start, at) && s.expr.matchesLine(ctx, s.expr.body(data[start:at]))
		if matches && !s.record(ctx, data, start, at) {
			return false
		}
	}
	s.printer.trail(data, len(data))
	return true
}

// searchWhole searches for matches that may span lines.
func (s *scanner) searchWhole(ctx context.Context) error {
	for !s.window.eof {
		if err := s.window.advance(ctx, 0); err != nil {
			return err
		}
	}
	data := s.window.data
	if !s.expr.keepCR && bytes.Contains(data, []byte("\r\n")) {
		data = dropCRs(data)
	}
	s.checkEncoding(data)
	s.sieve.reset(data)
	if !s.sieve.holdsOthers(0, len(data)) {
		return nil
	}
	recorded := 0 // the end of the last matching line
	for from := 0; s.sieve.next(from) < len(data) && ctx.Err() == nil; {
		start, end, ok := s.expr.nextSpan(ctx, data, from)
		if !ok || (start == len(data) && data[start-1] == '\n') {
			break
		}
		if last := min(max(start, end-1), len(data)-1); last >= recorded {
			first := max(recorded, lineStart(data, start))
			recorded = lineEnd(data, last)
			if !s.record(ctx, data, first, recorded) {
				return nil
			}
		}
		if from = end; start == end {
			_, size := utf8.DecodeRune(data[end:])
			from += size
		}
	}
	s.printer.trail(data, len(data))
	return nil
}

func (s *scanner) checkEncoding(data []byte) {
	if s.expr.beyondASCII && !utf8.Valid(data) {
		s.foreign = true
	}
}

// record notes the matching lines data[start:end], and reports whether more matter.
func (s *scanner) record(ctx context.Context, data []byte, start, end int) bool {
	s.count++
	if s.mode == modeContent {
		s.printer.match(ctx, data, start, end)
		return !s.printer.full()
	}
	return s.mode == modeCount
}
