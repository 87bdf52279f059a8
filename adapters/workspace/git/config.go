package git

import (
	"fmt"
	"strings"
)

const (
	spaces = " \t\r\n"
	// maxHeader bounds a section's header, which each of its keys repeats.
	maxHeader = 4096
)

// setting is one assignment in a configuration file. Section and name are in lower case.
type setting struct {
	section, subsection, name, value string
	// nested is set if there is a subsection, be it empty, and bare if there is
	// no "=", which means true.
	nested, bare bool
	// included is set if it came from a file that another includes.
	included bool
}

func (s setting) is(section, name string) bool {
	return s.section == section && !s.nested && s.name == name
}

// key returns the name by which git config knows the setting.
func (s setting) key() string {
	switch {
	case s.nested:
		return s.section + "." + s.subsection + "." + s.name
	case s.section == "":
		return s.name
	}
	return s.section + "." + s.name
}

func readConfig(dir, name string) ([]setting, error) {
	data, err := readFile(dir, name, maxFile)
	if err != nil {
		return nil, err
	}
	return parseConfig(string(data))
}

// parseConfig reads the format of git-config(1). Unlike git it refuses NUL, with
// which one key could pass for another.
func parseConfig(text string) ([]setting, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	malformed := func(offset int) error {
		return fmt.Errorf("malformed at line %d", 1+strings.Count(text[:offset], "\n"))
	}
	if i := strings.IndexByte(text, 0); i >= 0 {
		return nil, malformed(i)
	}
	var settings []setting
	var header setting
	for rest, ok := text, true; ; {
		if rest = strings.TrimLeft(rest, spaces); rest == "" {
			return settings, nil
		}
		start := len(text) - len(rest)
		switch rest[0] {
		case '#', ';':
			_, rest, _ = strings.Cut(rest, "\n")
		case '[':
			header, rest, ok = cutHeader(rest[1:])
		default:
			s := header
			rest, ok = s.cutAssignment(rest)
			settings = append(settings, s)
		}
		if !ok {
			return nil, malformed(start)
		}
	}
}

// cutHeader reads what follows "[": section], section.sub] or section "sub"].
func cutHeader(text string) (header setting, rest string, ok bool) {
	name, rest := cutName(text, "-.")
	if quoted, found := strings.CutPrefix(strings.TrimLeft(rest, " \t\r"), `"`); found && rest[0] != '"' {
		var subsection []byte
		for ; quoted != "" && quoted[0] != '"'; quoted = quoted[1:] {
			if quoted = strings.TrimPrefix(quoted, `\`); quoted == "" || quoted[0] == '\n' {
				return header, "", false
			}
			subsection = append(subsection, quoted[0])
		}
		name, rest = name+"."+string(subsection), strings.TrimPrefix(quoted, `"`)
	}
	header.section, header.subsection, header.nested = strings.Cut(name, ".")
	rest, ok = strings.CutPrefix(rest, "]")
	return header, rest, ok && name != "" && len(name) <= maxHeader
}

func (s *setting) cutAssignment(text string) (rest string, ok bool) {
	if !isLetter(text[0]) {
		return "", false
	}
	s.name, rest = cutName(text, "-")
	rest = strings.TrimLeft(rest, " \t")
	if s.bare = rest == "" || rest[0] == '\n'; s.bare || rest[0] != '=' {
		return rest, s.bare
	}
	s.value, rest, ok = cutValue(rest[1:])
	return rest, ok
}

// cutName returns the leading letters, digits and marks, in lower case.
func cutName(text, marks string) (name, rest string) {
	i := 0
	for i < len(text) && (isLetter(text[i]) || '0' <= text[i] && text[i] <= '9' || strings.IndexByte(marks, text[i]) >= 0) {
		i++
	}
	return strings.ToLower(text[:i]), text[i:]
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func cutValue(text string) (value, rest string, ok bool) {
	out := make([]byte, 0, 128)
	kept, quoted := 0, false // out[kept:] is space that a value does not end with
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n' || !quoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(text[i:], "\n")
			return string(out[:kept]), rest, !quoted
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			out = append(out, c)
		default:
			if i++; i < len(text) && text[i] != '\n' {
				escape := strings.IndexByte(`ntb\"`, text[i])
				if escape < 0 {
					return "", "", false
				}
				out = append(out, "\n\t\b\\\""[escape])
			}
		}
		kept = len(out)
	}
	return string(out[:kept]), "", !quoted
}
