package luc

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// Past these limits, a table or indented JSON would be far larger than its content.
const (
	maxCells   = 1 << 20
	maxNesting = 64
)

type record = map[string]json.RawMessage

// RenderView lays out a view's content as Markdown. Content that does not suit the kind is
// returned as it is.
func RenderView(kind, content string) string {
	data := []byte(strings.TrimSpace(text.StripBOM(content)))
	var object record
	var records []record
	switch {
	case kind == "json" && json.Valid(data):
		return renderJSON(data)
	case kind == "kv" && json.Unmarshal(data, &object) == nil && object != nil:
		return renderPairs(object)
	case kind == "table" && json.Unmarshal(data, &records) == nil && records != nil:
		if table, ok := renderTable(records); ok {
			return table
		}
	}
	return content
}

// renderJSON returns a code block. Three backquotes always suffice as its fence, since no
// line of JSON starts with a backquote.
func renderJSON(data []byte) string {
	var pretty bytes.Buffer
	if isNestedTooDeeply(data) || json.Indent(&pretty, data, "", "  ") != nil {
		pretty.Write(data)
	}
	return "```json\n" + pretty.String() + "\n```"
}

func isNestedTooDeeply(data []byte) bool {
	tokens := json.NewDecoder(bytes.NewReader(data))
	tokens.UseNumber()
	for depth := 0; depth <= maxNesting; {
		token, err := tokens.Token()
		switch {
		case err != nil:
			return false
		case token == json.Delim('{') || token == json.Delim('['):
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
	return true
}

func renderPairs(object record) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		lines = append(lines, strings.TrimSpace("- **"+plainLine(key)+"**: "+cell(object[key])))
	}
	return strings.Join(lines, "\n")
}

// renderTable gives each key a column. It fails if the table would have too many cells.
func renderTable(records []record) (table string, ok bool) {
	keys := record{}
	for _, r := range records {
		maps.Copy(keys, r)
	}
	if len(keys) == 0 {
		return "", true
	}
	if len(keys)*len(records) > maxCells {
		return "", false
	}
	columns := slices.Sorted(maps.Keys(keys))
	row := func(fill func(column string) string) string {
		var line strings.Builder
		for _, column := range columns {
			line.WriteString("| " + fill(column) + " ")
		}
		return line.String() + "|"
	}
	lines := []string{row(plainLine), row(func(string) string { return "---" })}
	for _, r := range records {
		lines = append(lines, row(func(column string) string { return cell(r[column]) }))
	}
	return strings.Join(lines, "\n"), true
}

// cell shows a string without its quotes, null as nothing, and any other value as JSON.
func cell(value json.RawMessage) string {
	var unquoted string
	if json.Unmarshal(value, &unquoted) != nil {
		return plainLine(string(value))
	}
	return plainLine(unquoted)
}

// plainLine returns s on one line, with nothing that Markdown would take as markup.
func plainLine(s string) string {
	var escaped strings.Builder
	for _, r := range strings.Join(strings.Fields(s), " ") {
		if strings.ContainsRune("\\`*_[]<>|&~", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
