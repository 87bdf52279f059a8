package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// maxInstructions bounds a pattern that gets an automaton, and so the work for one transition.
	maxInstructions = 2000
	// maxStates bounds a worker's table, at 1 KiB a state.
	maxStates = 1024

	// A state is the offset of its row in the table. The first two rows are not used.
	rowSize = 256
	unknown = 0 * rowSize
	matched = 1 * rowSize
	initial = 2 * rowSize
)

// automaton finds the places where a match may end, with one look at a table for each byte. It is a DFA that is built
// as the text needs it. It never misses a match, but it takes all characters beyond ASCII for alike, so the regexp
// has the last word. Go's regexp has no DFA. wasilibs/go-re2 has one, but it is no faster, it differs on bytes that
// are not UTF-8, and it copies the rest of the text for each line that it finds.
type automaton struct {
	program *syntax.Prog
	// multiline is set if matches may span lines.
	multiline bool
	table     []uint32
	states    []state
	offsets   map[string]uint32
}

// state is what an automaton knows between two bytes.
type state struct {
	// waiting are the sorted instructions that the bytes so far have led to.
	waiting []uint32
	// before stands for the last byte: a newline, a letter for any byte of a word, or else a space.
	before rune
}

// compileProgram returns what automata run, or nil if the pattern is too large for them.
func compileProgram(tree *syntax.Regexp) *syntax.Prog {
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxInstructions {
		return nil
	}
	return program
}

func newAutomaton(program *syntax.Prog, multiline bool) *automaton {
	a := &automaton{program: program, multiline: multiline, table: make([]uint32, initial), offsets: map[string]uint32{}}
	a.offsetOf(state{before: '\n'})
	return a
}

// next returns an offset at or after from, which starts a line, such that no match ends in an earlier line.
// It returns the text's length if there is no match.
func (a *automaton) next(text []byte, from int) int {
	if a.program == nil || from >= len(text) {
		return from
	}
	current := uint32(initial)
	for at := from; ; at++ {
		at, current = run(a.table, text, at, current)
		b := byte('\n') // the text ends as a line does
		if at < len(text) {
			b = text[at]
		}
		current = a.follow(current, b)
		switch {
		case current == matched:
			return min(at, len(text)-1)
		case at == len(text):
			return at
		}
	}
}

// run follows the transitions that are known and end no match. It returns where it stopped, and in which state.
func run(table []uint32, text []byte, at int, current uint32) (int, uint32) {
	for ; at < len(text); at++ {
		next := table[current+uint32(text[at])]
		if next <= matched {
			break
		}
		current = next
	}
	return at, current
}

// follow returns the state after a byte.
func (a *automaton) follow(current uint32, b byte) uint32 {
	cell := current + uint32(b)
	if a.table[cell] == unknown {
		next := a.step(a.states[(current-initial)/rowSize], b)
		a.table[cell] = next
	}
	return a.table[cell]
}

func (a *automaton) step(from state, b byte) uint32 {
	holds := syntax.EmptyOpContext(from.before, rune(b))
	if from.before == '\n' {
		holds |= syntax.EmptyBeginText
	}
	if b == '\n' || b == '\r' { // a search may take CRLF for LF
		holds |= syntax.EmptyEndLine | syntax.EmptyEndText
	}
	to := state{before: ' '}
	seen := make([]bool, len(a.program.Inst))
	for todo := append([]uint32{uint32(a.program.Start)}, from.waiting...); len(todo) > 0; {
		at := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if seen[at] {
			continue
		}
		seen[at] = true
		switch inst := &a.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if mayConsume(inst, b) {
				to.waiting = append(to.waiting, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	switch {
	case b == '\n' && !a.multiline:
		return initial
	case b == '\n':
		to.before = '\n'
	case syntax.IsWordChar(rune(b)):
		to.before = 'a'
	case !utf8.RuneStart(b): // it may belong to the character that was just consumed
		to.waiting = append(to.waiting, from.waiting...)
	}
	slices.Sort(to.waiting)
	to.waiting = slices.Compact(to.waiting)
	return a.offsetOf(to)
}

// mayConsume reports whether an instruction matches some character that starts with a byte.
func mayConsume(inst *syntax.Inst, b byte) bool {
	if b < utf8.RuneSelf {
		return inst.MatchRune(rune(b))
	}
	if len(inst.Rune) == 1 && syntax.Flags(inst.Arg)&syntax.FoldCase != 0 {
		for r := unicode.SimpleFold(inst.Rune[0]); r != inst.Rune[0]; r = unicode.SimpleFold(r) {
			if r >= utf8.RuneSelf {
				return true
			}
		}
	}
	return len(inst.Rune) > 0 && inst.Rune[len(inst.Rune)-1] >= utf8.RuneSelf
}

// offsetOf returns a state's row. Once the table is full, a new state counts as a match, which leaves its line to the regexp.
func (a *automaton) offsetOf(s state) uint32 {
	key := []byte{byte(s.before)}
	for _, at := range s.waiting {
		key = binary.AppendUvarint(key, uint64(at))
	}
	offset, known := a.offsets[string(key)]
	switch {
	case known:
		return offset
	case len(a.states) == maxStates:
		return matched
	}
	offset = uint32(len(a.table))
	a.offsets[string(key)] = offset
	a.states = append(a.states, s)
	a.table = append(a.table, make([]uint32, rowSize)...)
	return offset
}
