package instructions

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/extension/document/markdown"
)

// maxMention is the length of the longest path that macOS takes.
const maxMention = 1024

// mentions yields what follows each @ at the start of a word, outside code and comments.
func mentions(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !strings.Contains(text, "@") {
			return
		}
		for block := range proseBlocks(text) {
			if strings.Contains(block, "@") && !scanBlock(block, yield) {
				return
			}
		}
	}
}

// proseBlocks yields the paragraphs, headings and list items outside fences and outside
// comments that start a line. A code span never leaves such a block.
func proseBlocks(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var (
			start, end int
			fence      string
			comment    bool
		)
		for line := range strings.Lines(text) {
			at := end
			end += len(line)
			bare := markdown.LineOf(line)
			next := end // where the next block starts
			switch {
			case fence != "":
				if bare.Closes(fence) {
					fence = ""
				}
			case comment || strings.HasPrefix(bare.Content(), "<!--"):
				_, after, closed := strings.Cut(line, "-->")
				comment = !closed
				next = end - len(after)
			case bare.Opens() != "":
				fence = bare.Opens()
			case bare.StartsBlock():
				next = at
			default:
				continue
			}
			if !yield(text[start:at]) {
				return
			}
			start = next
		}
		yield(text[start:])
	}
}

// scanBlock yields the mentions of one block. It returns false if yield does.
func scanBlock(block string, yield func(string) bool) bool {
	lastRun := markdown.LastBacktickRuns(block, 0)
	span := 0 // the length of the run that opened the current code span
	for i := 0; i < len(block); {
		n := markdown.Backticks(block[i:])
		switch {
		case n > 0:
			if span == n {
				span = 0
			} else if span == 0 && lastRun[n] > i {
				span = n
			}
			i += n
		case span == 0 && block[i] == '@' && startsWord(block[:i]):
			mention := markdown.Mention(block[i+1:])
			if mention != "" && len(mention) <= maxMention && !yield(mention) {
				return false
			}
			i += 1 + len(mention)
		default:
			i++
		}
	}
	return true
}

func startsWord(before string) bool {
	r, _ := utf8.DecodeLastRuneInString(before)
	return before == "" || unicode.IsSpace(r) || strings.ContainsRune(`([*"'>|“（：`, r)
}
