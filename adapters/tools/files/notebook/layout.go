package notebook

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
)

// How deep the brackets of each part lie.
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

func layoutOf(root gjson.Result) (l layout) {
	top := split(root.Raw)
	label := top.items[0].label
	l.colon = label[strings.LastIndexByte(label, '"')+1:]
	if i := strings.LastIndexByte(top.open, '\n'); i >= 0 {
		l.newline, l.indent = "\n", top.open[i+1:]
		if top.open[i-1] == '\r' {
			l.newline = "\r\n"
		}
	}
	// Either is repeated for each new line, so a long one would multiply the size.
	const longest = 8
	if l.indent = l.indent[:min(len(l.indent), longest)]; len(l.colon) > longest {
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

// text writes a source as one string or as lines, whichever old is. A line that
// old has too keeps its spelling.
func (l layout) text(source string, old gjson.Result) string {
	if old.Type == gjson.String {
		return quote(source)
	}
	spelled := map[string]string{}
	for _, line := range old.ForEach {
		spelled[line.Str] = line.Raw
	}
	var lines []string
	for line := range strings.Lines(source) {
		raw, known := spelled[line]
		if !known {
			raw = quote(line)
		}
		lines = append(lines, raw)
	}
	return l.wrap("[]", fieldDepth, lines...)
}

// set gives an object's key a value. A new key goes where sorting would put it,
// as Jupyter sorts them.
func (l layout) set(object *sequence, key, value string) {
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
