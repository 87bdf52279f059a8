package skill

import (
	"strings"

	"github.com/luc-harness/luc/adapters/extension/document/markdown"
)

// piece is a part of a body: plain text, an embedded command or a mention of a file. The
// sources of the pieces add up to the body.
type piece struct {
	source string
	// script is set for an embedded command.
	script string
	// mention is the path after an @.
	mention string
}

// scanner cuts a body into pieces. Positions are offsets into the body.
type scanner struct {
	body string
	// done is where the last piece ended.
	done   int
	pieces []piece
}

// scan returns the pieces of a body. Nothing inside an ordinary code block or span is special.
func scan(body string) []piece {
	s := scanner{body: body}
	var (
		blockStart int
		lineEnd    int
		openFence  string
	)
	for text := range strings.Lines(body) {
		lineStart := lineEnd
		lineEnd += len(text)
		line := markdown.LineOf(text)
		switch {
		case openFence != "":
			if line.Closes(openFence) {
				s.scanCodeBlock(blockStart, lineStart, lineStart+len(strings.TrimRight(text, "\n")))
				openFence = ""
				blockStart = lineEnd
			}
		case line.Opens() != "":
			s.scanProse(blockStart, lineStart)
			openFence = line.Opens()
			blockStart = lineStart
		case line.StartsBlock():
			s.scanProse(blockStart, lineStart)
			blockStart = lineStart
		}
	}
	if openFence == "" {
		s.scanProse(blockStart, lineEnd)
	}
	return append(s.pieces, piece{source: body[s.done:]})
}

// add appends the plain text before start, and then p, which covers start to end.
func (s *scanner) add(start, end int, p piece) {
	p.source = s.body[start:end]
	s.pieces = append(s.pieces, piece{source: s.body[s.done:start]}, p)
	s.done = end
}

// scanCodeBlock adds a block whose fence is followed by "!" as a command. The block's last
// line, which closes it, starts at lastLine.
func (s *scanner) scanCodeBlock(start, lastLine, end int) {
	block := strings.TrimLeft(s.body[start:lastLine], " \t")
	indent := s.body[start : lastLine-len(block)]
	script, isCommand := strings.CutPrefix(block[markdown.Backticks(block):], "!")
	if isCommand {
		script = strings.ReplaceAll(script, "\n"+indent, "\n")
		s.add(start+len(indent), end, piece{script: strings.TrimSpace(script)})
	}
}

// scanProse adds the commands and mentions in one block of text.
func (s *scanner) scanProse(start, end int) {
	text := s.body[:end]
	if !strings.ContainsAny(text[start:], "!@") {
		return
	}
	lastRun := markdown.LastBacktickRuns(text, start)
	for i := start; i < end; {
		next := i + 1
		afterBlank := i == 0 || text[i-1] <= ' '
		backticks := markdown.Backticks(text[i:])
		switch {
		case backticks > 0 && lastRun[backticks] > i: // Skip a code span.
			next = spanEnd(text, i+backticks, backticks)
		case backticks > 0: // Skip backticks that nothing closes.
			next = i + backticks
		case strings.HasPrefix(text[i:], "\\`"):
			next = i + 2
		case text[i] == '!' && afterBlank && markdown.Backticks(text[next:]) == 1 && lastRun[1] > next:
			next = spanEnd(text, i+2, 1)
			s.add(i, next, piece{script: strings.TrimSpace(text[i+2 : next-1])})
		case text[i] == '@' && (afterBlank || text[i-1] == '('):
			path := markdown.Mention(text[next:])
			next += len(path)
			s.add(i, next, piece{mention: path})
		}
		i = next
	}
}

// spanEnd returns the end of the first run of exactly n backticks at or after from.
func spanEnd(text string, from, n int) int {
	for from < len(text) {
		run := markdown.Backticks(text[from:])
		from += max(run, 1)
		if run == n {
			break
		}
	}
	return from
}
