package git

import (
	"fmt"
	"strings"

	disktext "github.com/luc-harness/luc/adapters/system/disk/text"
)

const (
	spaces = " \t\r\n"
	// maxHeader bounds a section's header, which each of its keys repeats.
	maxHeader = 4096
)

// setting is one assignment in a configuration file. Section and name are in lower case.
type setting struct {
	section, subsection, name, value string
	// hasSubsection is set even if the subsection is empty.
	hasSubsection bool
	// valueless is set if there is no "=", which means true.
	valueless bool
	// included is set if the setting came from a file that another includes.
	included bool
}

func (s setting) is(section, name string) bool {
	return s.section == section && !s.hasSubsection && s.name == name
}

// key returns the name by which git config knows the setting.
func (s setting) key() string {
	switch {
	case s.hasSubsection:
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
	text = strings.ReplaceAll(disktext.StripBOM(text), "\r\n", "\n")
	malformed := func(offset int) error {
		return fmt.Errorf("malformed at line %d", 1+strings.Count(text[:offset], "\n"))
	}
	if i := strings.IndexByte(text, 0); i >= 0 {
		return nil, malformed(i)
	}
	var settings []setting
	var header setting
	rest := text
	for {
		rest = strings.TrimLeft(rest, spaces)
		if rest == "" {
			return settings, nil
		}
		ok := true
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
	quoted, hasQuote := strings.CutPrefix(strings.TrimLeft(rest, " \t\r"), `"`)
	if hasQuote && rest[0] != '"' { // a blank must come before the quote
		var subsection string
		subsection, rest, ok = cutSubsection(quoted)
		if !ok {
			return setting{}, "", false
		}
		name += "." + subsection
	}
	header.section, header.subsection, header.hasSubsection = strings.Cut(name, ".")
	rest, ok = strings.CutPrefix(rest, "]")
	return header, rest, ok && name != "" && len(name) <= maxHeader
}

// cutSubsection reads what follows the opening quote. A backslash makes the next byte literal.
func cutSubsection(text string) (subsection, rest string, ok bool) {
	var out []byte
	for text != "" && text[0] != '"' {
		text = strings.TrimPrefix(text, `\`)
		if text == "" || text[0] == '\n' {
			return "", "", false
		}
		out = append(out, text[0])
		text = text[1:]
	}
	return string(out), strings.TrimPrefix(text, `"`), true
}

// cutAssignment reads "name = value", or a name alone, into s.
func (s *setting) cutAssignment(text string) (rest string, ok bool) {
	if !isLetter(text[0]) {
		return "", false
	}
	s.name, rest = cutName(text, "-")
	rest = strings.TrimLeft(rest, " \t")
	if rest == "" || rest[0] == '\n' {
		s.valueless = true
		return rest, true
	}
	if rest[0] != '=' {
		return rest, false
	}
	s.value, rest, ok = cutValue(rest[1:])
	return rest, ok
}

// cutName returns the leading letters, digits and marks, in lower case.
func cutName(text, marks string) (name, rest string) {
	i := 0
	for i < len(text) && (isLetter(text[i]) || isDigit(text[i]) || strings.IndexByte(marks, text[i]) >= 0) {
		i++
	}
	return strings.ToLower(text[:i]), text[i:]
}

func isLetter(c byte) bool { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// cutValue reads what follows "=", up to the end of the line.
func cutValue(text string) (value, rest string, ok bool) {
	out := make([]byte, 0, 128)
	kept := 0 // out[kept:] is blank, and is dropped if the value ends there
	quoted := false
	for i := 0; i < len(text); i++ {
		c := text[i]
		startsComment := !quoted && (c == '#' || c == ';')
		switch {
		case c == '\n' || startsComment:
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
			i++
			if i < len(text) && text[i] != '\n' { // before a line break, a backslash continues the value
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
