package yamledit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// source is a file that has been parsed.
type source struct {
	encoding text.Encoding
	// raw is the file without its byte order mark. Its last line has an end, which
	// was added if unended is set.
	raw     string
	unended bool
	eol     string
	// text is raw as the parser can take it, with every byte at the same offset.
	text  string
	lines []int
	// root is a mapping; that of an empty file has no position.
	root *yaml.Node
	// want is a copy of root without aliases, which a plan changes as it does the text.
	want *yaml.Node
}

// splice puts text, with LF for line ends, in place of the bytes from one offset up to another.
type splice struct {
	from, to int
	text     string
}

func read(file []byte) (*source, error) {
	s := &source{encoding: text.Detect(file), eol: "\n", lines: []int{0}}
	s.raw = string(s.encoding.Decode(file))
	if !bytes.Equal(s.encoding.Encode([]byte(s.raw)), file) {
		return nil, errors.New("the file is damaged UTF-16; save it as UTF-8")
	}
	if strings.ContainsAny(s.raw, "\u0085\u2028\u2029\uFEFF") {
		return nil, errors.New("the file has a Unicode line separator or a stray byte order mark; remove it")
	}
	if i := strings.IndexAny(s.raw, "\r\n"); i >= 0 && s.raw[i] == '\r' {
		s.eol = "\r"
		if strings.HasPrefix(s.raw[i:], "\r\n") {
			s.eol = "\r\n"
		}
	}
	s.text = parsable(s.raw)
	var err error
	if s.root, err = parse(s.text); err != nil {
		return nil, err
	}
	if s.want, err = expand(s.root, len(s.text)); err != nil {
		return nil, err
	}
	if s.unended = s.text != "" && !strings.HasSuffix(s.text, "\n"); s.unended {
		s.raw, s.text = s.raw+s.eol, s.text+parsable(s.eol)
	}
	for line := range strings.Lines(s.text) {
		s.lines = append(s.lines, s.lines[len(s.lines)-1]+len(line))
	}
	return s, nil
}

// parsable masks the bytes that are not UTF-8, as in a Latin-1 comment, and makes every line end in LF.
func parsable(raw string) string {
	masked := []byte(raw)
	for i, r := range raw {
		if r == utf8.RuneError && !strings.HasPrefix(raw[i:], "\uFFFD") {
			masked[i] = 'x'
		} else if r == '\r' && !strings.HasPrefix(raw[i:], "\r\n") {
			masked[i] = '\n'
		}
	}
	return string(masked)
}

func parse(text string) (*yaml.Node, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&document)
	if err == nil {
		if err = decoder.Decode(new(yaml.Node)); err == nil {
			return nil, errors.New("the file has several documents; remove the --- between them, or edit it by hand")
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("the file is not valid YAML (%s); fix that first", strings.TrimPrefix(err.Error(), "yaml: "))
	case len(document.Content) == 0 || isBlank(document.Content[0]):
		return mapping(), nil
	case document.Content[0].Kind != yaml.MappingNode:
		return nil, errors.New("the file does not hold `name: value` lines; fix that first")
	}
	return document.Content[0], nil
}

// apply returns the file after the splices. If it had no final line end, one with
// that follows, since a block scalar may need it.
func (s *source) apply(splices []splice) (files [][]byte) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	var result []byte
	at := 0
	for _, sp := range splices {
		if sp.from < at || sp.to < sp.from {
			return nil
		}
		result = append(result, s.raw[at:sp.from]...)
		result = append(result, strings.ReplaceAll(sp.text, "\n", s.eol)...)
		at = sp.to
	}
	result = append(result, s.raw[at:]...)
	if s.unended {
		files = append(files, s.encoding.Encode(bytes.TrimSuffix(result, []byte(s.eol))))
	}
	return append(files, s.encoding.Encode(result))
}
