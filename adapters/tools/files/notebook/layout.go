package notebook

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
)

// These say how deeply the brackets of each part are nested.
const (
	cellsDepth = iota + 1
	cellDepth
	fieldDepth
)

// layout writes new JSON the way that a file's top level is written.
type layout struct {
	// newline is empty if the file is one line.
	newline, indent string
	colon           string
}

func layoutOf(root gjson.Result) layout {
	var l layout
	top := parseContainer(root.Raw)
	label := top.items[0].label
	l.colon = label[strings.LastIndexByte(label, '"')+1:]
	if i := strings.LastIndexByte(top.open, '\n'); i >= 0 {
		l.newline = "\n"
		l.indent = top.open[i+1:]
		if top.open[i-1] == '\r' {
			l.newline = "\r\n"
		}
	}
	// The indent and the colon are repeated on each new line, so long ones would multiply the file's size.
	const longest = 8
	l.indent = l.indent[:min(len(l.indent), longest)]
	if len(l.colon) > longest {
		l.colon = ": "
	}
	return l
}

// wrap lays parts out between brackets, such as "[]".
func (l layout) wrap(brackets string, depth int, parts ...string) string {
	if len(parts) == 0 {
		return brackets
	}
	outer := l.newline + strings.Repeat(l.indent, depth)
	inner := outer + l.indent
	return brackets[:1] + inner + strings.Join(parts, ","+inner) + outer + brackets[1:]
}

// text encodes a source in the form that old has: one string, or a list of lines.
// A line that also occurs in old keeps its escapes.
func (l layout) text(source string, old gjson.Result) string {
	if old.Type == gjson.String {
		return quote(source)
	}
	rawLines := map[string]string{}
	for _, line := range old.ForEach {
		rawLines[line.Str] = line.Raw
	}
	var lines []string
	for line := range strings.Lines(source) {
		raw, known := rawLines[line]
		if !known {
			raw = quote(line)
		}
		lines = append(lines, raw)
	}
	return l.wrap("[]", fieldDepth, lines...)
}

// set gives an object's key a value. A new key goes where sorting would put it,
// as Jupyter sorts them.
func (l layout) set(object *container, key, value string) {
	if i := object.index(key); i >= 0 {
		object.items[i].value = value
		return
	}
	i := 0
	for i < len(object.items) && object.items[i].key < key {
		i++
	}
	object.insert(i, item{key, quote(key) + l.colon, value})
}

func quote(text string) string {
	encoded, _ := api.Encode(text) // any string can be encoded
	return string(encoded)
}
