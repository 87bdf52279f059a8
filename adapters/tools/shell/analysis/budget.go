package analysis

import "strings"

// Whatever lies past one of these limits is reported as an Unknown.
const (
	maxSize    = 512 << 10 // bytes parsed, those of inner scripts included
	maxFrames  = 2000      // frames on the stack while parsing
	maxDepth   = 200       // depth of the walk
	maxSteps   = 20_000    // nodes walked
	maxValues  = 2000      // values that one word or variable may have
	maxWords   = 1000      // words of one command
	maxDirs    = 16        // directories that the shell may be in
	maxNames   = 200       // variables followed
	maxEntries = 100_000   // directory entries read and values built
	maxPaths   = 20_000    // paths resolved
)

// budget counts the work that has been done on one command, so that no command takes long to analyse.
type budget struct {
	report *report

	bytes, depth, steps, entries, paths int
}

// enter accounts for one step down the tree. If it returns true, leave must follow.
func (b *budget) enter() bool {
	b.steps++
	if b.steps > maxSteps || b.depth >= maxDepth {
		b.report.unknown("it is too long or too deeply nested")
		return false
	}
	b.depth++
	return true
}

func (b *budget) leave() { b.depth-- }

// admitText accounts for a text that is about to be parsed, and reports whether it fits.
func (b *budget) admitText(text string) bool {
	b.bytes += len(text) + 64 // even a tiny script costs a parser
	if b.bytes > maxSize {
		b.report.unknown("it is too long")
		return false
	}
	if strings.IndexByte(text, 0) >= 0 || strings.IndexByte(text, '\r') >= 0 {
		b.report.unknown("it holds a NUL or a carriage return")
	}
	return true
}

// limitWords drops the words that are past the limits.
func (b *budget) limitWords(words []argument) []argument {
	for i, word := range words {
		b.entries += len(word.texts)
		if i == maxWords || i > 0 && b.entries > 2*maxEntries {
			b.report.unknown("it has too many arguments")
			return words[:i]
		}
	}
	return words
}
