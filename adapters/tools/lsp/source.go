package lsp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
)

var errNoFile = errors.New("there is no such file")

// source is a file's text, without a byte order mark.
type source struct{ text string }

// loadSource reads a text file in any encoding that luc knows.
func loadSource(path string) (source, error) {
	content, err := disk.Load(path)
	switch {
	case err != nil:
		return source{}, err
	case content == nil:
		return source{}, fmt.Errorf("%s: %w", path, errNoFile)
	case text.IsBinary(content):
		return source{}, fmt.Errorf("%s is not a text file", path)
	}
	return source{string(text.Valid(text.Detect(content).Decode(content)))}, nil
}

func (s source) lines() []string {
	return strings.Split(strings.ReplaceAll(strings.TrimSuffix(s.text, "\n"), "\r\n", "\n"), "\n")
}

// locate returns the position that the model means. The line number and the column count
// from 1, and a column of 0 is not given. With a symbol, the position is that of the
// symbol's first use on the line, preferably at or after the column.
func (s source) locate(number, column int, symbol string) (position, error) {
	lines := s.lines()
	if number > len(lines) {
		return position{}, fmt.Errorf("line is %d, but the file ends at line %d", number, len(lines))
	}
	runes := []rune(strings.TrimSuffix(lines[number-1], "\r"))
	line := string(runes)
	if symbol == "" {
		if column > len(runes)+1 {
			return position{}, fmt.Errorf("character is %d, but line %d has only %d: %s", column, number, len(runes), excerpt(line))
		}
		return position{number - 1, len(utf16.Encode(runes[:column-1]))}, nil
	}
	beforeColumn := string(runes[:min(max(column-1, 0), len(runes))])
	at := indexOfName(line, symbol, len(beforeColumn))
	if at < 0 {
		at = indexOfName(line, symbol, 0)
	}
	if at < 0 {
		return position{}, fmt.Errorf("%.80q is not on line %d, which is: %s%s", symbol, number, excerpt(line), otherLinesHint(lines, symbol))
	}
	// In a symbol such as pkg.Name, the last part is meant.
	name := strings.TrimRightFunc(symbol, func(r rune) bool { return !inName(r) })
	at += len(strings.TrimRightFunc(name, inName))
	return position{number - 1, len(utf16.Encode([]rune(line[:at])))}, nil
}

// indexOfName returns the first index at which a name is not part of a longer name, and
// ends after an offset. It returns -1 if there is none.
func indexOfName(line, name string, offset int) int {
	first, _ := utf8.DecodeRuneInString(name)
	last, _ := utf8.DecodeLastRuneInString(name)
	for from := 0; from < len(line); {
		i := strings.Index(line[from:], name)
		if i < 0 {
			break
		}
		start := from + i
		end := start + len(name)
		before, _ := utf8.DecodeLastRuneInString(line[:start])
		after, _ := utf8.DecodeRuneInString(line[end:])
		partOfLongerName := (inName(before) && inName(first)) || (inName(last) && inName(after))
		if !partOfLongerName && end > offset {
			return start
		}
		from = start + 1
	}
	return -1
}

func inName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// otherLinesHint returns a sentence that lists the lines on which a symbol is, or "".
func otherLinesHint(lines []string, symbol string) string {
	const most = 10
	var numbers []string
	for i := 0; i < len(lines) && len(numbers) < most; i++ {
		if indexOfName(lines[i], symbol, 0) >= 0 {
			numbers = append(numbers, strconv.Itoa(i+1))
		}
	}
	if len(numbers) == 0 {
		return ""
	}
	return "\nLines that have it: " + strings.Join(numbers, ", ")
}

// columnOf returns the column, in characters from 1, that is so many UTF-16 units into a line.
func columnOf(line string, units int) int {
	column := 1
	for _, r := range line {
		units -= utf16.RuneLen(r)
		if units < 0 {
			break
		}
		column++
	}
	return column
}
