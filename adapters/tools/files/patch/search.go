package patch

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// leniency is how much a comparison of two lines overlooks. Each level includes those before it.
type leniency int

const (
	exact      leniency = iota // overlooks only CRLF
	typography                 // trailing blanks, and typographic quotes, dashes and spaces
	indentation
	leniencies
)

func (l leniency) normalize(line string) string {
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	if l >= typography && utf8.ValidString(line) {
		line = strings.Map(disk.PlainRune, line)
	}
	if l >= typography {
		line = strings.TrimRight(line, " \t")
	}
	if l >= indentation {
		line = strings.TrimLeft(line, " \t")
	}
	return line
}

// view is a file's lines at one leniency. They are kept as one string, so that a search
// for a run of lines takes time in proportion to the file, however much its lines repeat.
type view struct {
	leniency leniency
	// text has a newline before each line, and one after the last.
	text string
	// breaks are the offsets of those newlines.
	breaks []int32
}

func newView(content string, l leniency) *view {
	var text strings.Builder
	text.Grow(len(content) + 2)
	breaks := make([]int32, 0, strings.Count(content, "\n")+2)
	for line := range strings.Lines(content) {
		breaks = append(breaks, int32(text.Len()))
		text.WriteByte('\n')
		text.WriteString(l.normalize(line))
	}
	breaks = append(breaks, int32(text.Len()))
	text.WriteByte('\n')
	return &view{leniency: l, text: text.String(), breaks: breaks}
}

func (v *view) count() int { return len(v.breaks) - 1 }

func (v *view) line(i int) string { return v.text[v.breaks[i]+1 : v.breaks[i+1]] }

// find yields the index of each line, from the given one on, at which a run of lines starts.
func (v *view) find(lines []string, from int) iter.Seq[int] {
	var wanted strings.Builder
	for _, line := range lines {
		wanted.WriteString("\n" + v.leniency.normalize(line))
	}
	return v.findText(wanted.String()+"\n", from)
}

// findText is find for text that starts with a newline.
func (v *view) findText(wanted string, from int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for next := max(from, 0); next < v.count(); next++ {
			offset := strings.Index(v.text[v.breaks[next]:], wanted)
			if offset < 0 {
				return
			}
			next, _ = slices.BinarySearch(v.breaks, v.breaks[next]+int32(offset))
			if !yield(next) {
				return
			}
		}
	}
}

// source is the text that hunks are applied to. Its lines are counted from 0.
type source struct {
	content string
	views   [leniencies]*view
}

func (s *source) view(l leniency) *view {
	if s.views[l] == nil {
		s.views[l] = newView(s.content, l)
	}
	return s.views[l]
}

func (s *source) count() int { return s.view(exact).count() }

// maxPlaces is how many places a search returns.
const maxPlaces = 6

// find returns the first few places of a run of lines, at the lowest leniency that gives any.
func (s *source) find(lines []string, from int) ([]int, leniency) {
	for l := range leniencies {
		var places []int
		for place := range s.view(l).find(lines, from) {
			places = append(places, place)
			if len(places) == maxPlaces {
				break
			}
		}
		if len(places) > 0 {
			return places, l
		}
	}
	return nil, exact
}

// findHeaders returns the line that the last of the headers names.
func (s *source) findHeaders(headers []string, from int) (line int, ok bool) {
	for _, header := range headers {
		line, ok = s.findHeader(header, from)
		if !ok {
			return 0, false
		}
		from = line + 1
	}
	return line, true
}

// findHeader prefers a whole line, but takes the first words of one, as "def total" for "def total(items):".
func (s *source) findHeader(header string, from int) (line int, ok bool) {
	places, _ := s.find([]string{header}, from)
	if len(places) > 0 {
		return places[0], true
	}
	v := s.view(indentation)
	start := indentation.normalize(header)
	last, _ := utf8.DecodeLastRuneInString(start)
	for place := range v.findText("\n"+start, from) {
		if place == v.count() {
			break
		}
		next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(v.line(place), start))
		if !isInWord(last) || !isInWord(next) {
			return place, true
		}
	}
	return 0, false
}

func isInWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
