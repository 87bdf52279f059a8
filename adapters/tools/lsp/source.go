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

func load(path string) (source, error) {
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

// locate returns the position that the model means: on a line from 1, the first
// symbol of a name, or the character at a column from 1, or the former from the latter on.
func (s source) locate(number, column int, symbol string) (position, error) {
	lines := s.lines()
	if number > len(lines) {
		return position{}, fmt.Errorf("line is %d, but the file ends at line %d", number, len(lines))
	}
	line := []rune(strings.TrimSuffix(lines[number-1], "\r"))
	if symbol == "" {
		if column > len(line)+1 {
			return position{}, fmt.Errorf("character is %d, but line %d has only %d: %s", column, number, len(line), excerpt(string(line)))
		}
		return position{number - 1, len(utf16.Encode(line[:column-1]))}, nil
	}
	whole := string(line)
	at := indexOfName(whole, symbol, len(string(line[:min(max(column-1, 0), len(line))])))
	if at < 0 {
		at = indexOfName(whole, symbol, 0)
	}
	if at < 0 {
		return position{}, fmt.Errorf("%.80q is not on line %d, which is: %s%s", symbol, number, excerpt(whole), whereElse(lines, symbol))
	}
	// Of pkg.Name, the last part is meant.
	name := strings.TrimRightFunc(symbol, func(r rune) bool { return !inName(r) })
	at += len(strings.TrimRightFunc(name, inName))
	return position{number - 1, len(utf16.Encode([]rune(whole[:at])))}, nil
}

// indexOfName returns the first place where a name stands by itself and ends after an offset, or -1.
func indexOfName(line, name string, offset int) int {
	for from := 0; from < len(line); {
		i := strings.Index(line[from:], name)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(name)
		before, _ := utf8.DecodeLastRuneInString(line[:start])
		after, _ := utf8.DecodeRuneInString(line[end:])
		first, _ := utf8.DecodeRuneInString(name)
		last, _ := utf8.DecodeLastRuneInString(name)
		if joined := inName(before) && inName(first) || inName(last) && inName(after); !joined && end > offset {
			return start
		}
		from = start + 1
	}
	return -1
}

func inName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func whereElse(lines []string, symbol string) string {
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
		if units -= utf16.RuneLen(r); units < 0 {
			break
		}
		column++
	}
	return column
}
