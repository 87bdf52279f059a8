package skill

import (
	"strings"

	"github.com/luc-harness/luc/adapters/extension/document/markdown"
)

// piece is a part of a body. The sources of its pieces add up to the body.
type piece struct {
	source string
	// At most one is set: the command that it embeds, or the path after its @.
	script, mention string
}

// scanner cuts a body into pieces. Nothing in a code fence or span is special.
type scanner struct {
	body   string
	taken  int
	pieces []piece
}

func scan(body string) []piece {
	s := scanner{body: body}
	var (
		block, end int    // where the present block starts, and the present line ends
		fence      string // that which is open
	)
	for line := range strings.Lines(body) {
		start := end
		end += len(line)
		bare := markdown.LineOf(line)
		switch {
		case fence != "":
			if bare.Closes(fence) {
				s.fenced(block, start, start+len(strings.TrimRight(line, "\n")))
				fence, block = "", end
			}
		case bare.Opens() != "":
			s.prose(block, start)
			fence, block = bare.Opens(), start
		case bare.StartsBlock():
			s.prose(block, start)
			block = start
		}
	}
	if fence == "" {
		s.prose(block, end)
	}
	return append(s.pieces, piece{source: body[s.taken:]})
}

func (s *scanner) take(start, end int, p piece) {
	p.source = s.body[start:end]
	s.pieces, s.taken = append(s.pieces, piece{source: s.body[s.taken:start]}, p), end
}

// fenced looks at a code block, whose last line starts at closing.
func (s *scanner) fenced(start, closing, end int) {
	block := strings.TrimLeft(s.body[start:closing], " \t")
	indent := s.body[start : closing-len(block)]
	if script, runs := strings.CutPrefix(block[markdown.Backticks(block):], "!"); runs {
		s.take(start+len(indent), end, piece{script: strings.TrimSpace(strings.ReplaceAll(script, "\n"+indent, "\n"))})
	}
}

// prose looks at one block of text.
func (s *scanner) prose(start, end int) {
	text := s.body[:end]
	if !strings.ContainsAny(text[start:], "!@") {
		return
	}
	lastRun := markdown.LastRuns(text, start)
	for i := start; i < end; {
		next, afterBlank := i+1, i == 0 || text[i-1] <= ' '
		switch n := markdown.Backticks(text[i:]); {
		case n > 0 && lastRun[n] > i:
			next = spanEnd(text, i+n, n)
		case n > 0:
			next = i + n
		case strings.HasPrefix(text[i:], "\\`"):
			next = i + 2
		case text[i] == '!' && afterBlank && markdown.Backticks(text[next:]) == 1 && lastRun[1] > next:
			next = spanEnd(text, i+2, 1)
			s.take(i, next, piece{script: strings.TrimSpace(text[i+2 : next-1])})
		case text[i] == '@' && (afterBlank || text[i-1] == '('):
			path := markdown.Mention(text[next:])
			next += len(path)
			s.take(i, next, piece{mention: path})
		}
		i = next
	}
}

// spanEnd returns the end of the next run of n backticks.
func spanEnd(text string, from, n int) int {
	for from < len(text) {
		run := markdown.Backticks(text[from:])
		if from += max(run, 1); run == n {
			break
		}
	}
	return from
}
