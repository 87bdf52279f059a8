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
	"github.com/luc-harness/luc/adapters/workspace/trigram"
)

// scanner searches one file after another. Each worker has its own scanner.
type scanner struct {
	*query
	failures  *failures
	skipped   *skipped
	window    window
	prefilter prefilter
	automaton *automaton
	printer   printer
	found     findings // in the current batch
	count     int      // matches in the current file
	// notUTF8 is set if the pattern goes beyond ASCII and the current file is not UTF-8.
	notUTF8 bool
}

func newScanner(q *query, out *report, large *largeBuffer) *scanner {
	return &scanner{
		query:     q,
		failures:  &out.failures,
		skipped:   &out.skipped,
		window:    window{large: large},
		prefilter: prefilter{literals: q.expr.literals},
		automaton: newAutomaton(q.expr.program, q.expr.multiline),
		printer:   printer{query: q, maxBytes: out.maxBytes, resultFull: &out.full},
	}
}

// searchFiles searches one batch. There is a verdict for each path.
func (s *scanner) searchFiles(ctx context.Context, paths []string, verdicts []trigram.Verdict) findings {
	s.found = findings{}
	for i, path := range paths {
		if s.found.unfinished || ctx.Err() != nil {
			break
		}
		if verdicts[i] == trigram.Binary {
			s.skipped.binaries.add(path)
		}
		if verdicts[i] != trigram.Read {
			continue
		}
		s.count = 0
		s.notUTF8 = false
		s.printer.startFile(path)
		if err := s.searchFile(ctx, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.failures.add(path, err)
		}
		if s.notUTF8 && s.count == 0 {
			s.skipped.notUTF8.add(path)
		}
		if s.count == 0 {
			continue
		}
		s.found.files++
		switch s.mode {
		case modeFiles:
			s.printer.add(s.printer.name())
		case modeCount:
			s.printer.add(s.printer.name() + ":" + strconv.Itoa(s.count))
		case modeContent:
		}
	}
	s.found.lines = s.printer.take()
	return s.found
}

func (s *scanner) searchFile(ctx context.Context, path string) error {
	fd, err := disk.OpenFD(path, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	defer s.window.close()
	isText, err := s.window.open(fdReader(fd))
	if err != nil {
		return err
	}
	if !isText {
		s.skipped.binaries.add(path)
		return nil
	}
	if s.expr.multiline {
		return s.searchWhole(ctx)
	}
	from := 0 // the window's lines before this offset are searched, and kept only as context
	for {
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
	s.prefilter.reset(data)
	for at := s.nextCandidate(data, from); at < len(data); at = s.nextCandidate(data, at) {
		start := lineStart(data, at)
		at = lineEnd(data, at)
		matches := s.mayMatch(data, start, at) && s.expr.matchesLine(ctx, s.expr.body(data[start:at]))
		if matches && !s.record(ctx, data, start, at) {
			return false
		}
	}
	s.printer.showAfter(data, len(data))
	return true
}

// nextCandidate returns an offset in the first line that may match, from the line that starts at from, or else data's length.
func (s *scanner) nextCandidate(data []byte, from int) int {
	if len(s.prefilter.sets) == 0 {
		return s.automaton.next(data, from)
	}
	return s.prefilter.next(from)
}

// mayMatch makes the checks of the candidate data[start:end] that cost less than the regexp.
func (s *scanner) mayMatch(data []byte, start, end int) bool {
	return len(s.prefilter.sets) == 0 || (s.prefilter.hasOtherSets(start, end) && s.automaton.next(data[:end], start) < end)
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
	s.prefilter.reset(data)
	if s.prefilter.next(0) == len(data) || !s.prefilter.hasOtherSets(0, len(data)) || s.automaton.next(data, 0) == len(data) {
		return nil
	}
	if s.onlyMatching {
		s.recordParts(ctx, data, 0, len(data))
		return nil
	}
	recorded := 0 // the end of the last matching line
	for from := 0; s.prefilter.next(from) < len(data) && ctx.Err() == nil; {
		start, end, ok := s.expr.nextSpan(ctx, data, from)
		afterLastLine := ok && start == len(data) && data[start-1] == '\n'
		if !ok || afterLastLine {
			break
		}
		lastByte := min(max(start, end-1), len(data)-1)
		if lastByte >= recorded {
			first := max(recorded, lineStart(data, start))
			recorded = lineEnd(data, lastByte)
			if !s.record(ctx, data, first, recorded) {
				return nil
			}
		}
		from = end
		if start == end { // step past an empty match
			_, size := utf8.DecodeRune(data[end:])
			from += size
		}
	}
	s.printer.showAfter(data, len(data))
	return nil
}

func (s *scanner) checkEncoding(data []byte) {
	if s.expr.beyondASCII && !utf8.Valid(data) {
		s.notUTF8 = true
	}
}

// record notes the matching lines data[start:end], and reports whether further matches in the file matter.
func (s *scanner) record(ctx context.Context, data []byte, start, end int) bool {
	if s.onlyMatching {
		return s.recordParts(ctx, data, start, start+len(s.expr.body(data[start:end])))
	}
	if s.mode == modeContent && !s.printer.full() {
		s.printer.match(ctx, data, start, end)
	}
	return s.countMatch()
}

// recordParts is record for a search that shows only the matches themselves.
func (s *scanner) recordParts(ctx context.Context, data []byte, start, end int) bool {
	for from, to := range s.expr.spans(ctx, data[start:end]) {
		if from == to {
			continue
		}
		s.printer.part(data, start+from, start+to)
		if !s.countMatch() {
			return false
		}
	}
	return true
}

// countMatch counts a match, and reports whether further matches in the file matter.
func (s *scanner) countMatch() bool {
	s.count++
	s.found.matches++
	if s.mode == modeContent && s.found.matches >= maxCountedMatches && s.printer.full() {
		s.found.unfinished = true
	}
	return s.mode != modeFiles && !s.found.unfinished
}
