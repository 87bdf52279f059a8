package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// file is a parsed file, with what it takes to save it the way it was saved before.
type file struct {
	encoding text.Encoding
	lineEnd  string
	masked   bool // some bytes are not UTF-8
	indent   int

	document *yaml.Node
	root     *yaml.Node // a mapping
	// preamble is the whole text of a file without keys, whose comments the parser does not keep.
	preamble string
	// dropsComments says that the file has a comment which is not in the tree.
	dropsComments bool
}

func parseFile(data []byte) (*file, error) {
	f := &file{encoding: text.Detect(data)}
	decoded := f.encoding.Decode(data)
	if !bytes.Equal(f.encoding.Encode(decoded), data) {
		return nil, errors.New("the file is damaged UTF-16; save it as UTF-8")
	}
	source := string(decoded)
	if strings.ContainsAny(source, "\u0085\u2028\u2029\uFEFF") {
		return nil, errors.New("the file has a Unicode line separator or a stray byte order mark; remove it")
	}
	f.lineEnd = firstLineEnd(source)
	f.masked = !utf8.ValidString(source)
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	if f.masked {
		source = mask(source)
	}

	document, err := parseDocument(source)
	if err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || isBlank(document.Content[0]) {
		if source != "" {
			f.preamble = strings.TrimSuffix(source, "\n") + "\n"
		}
		document = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	f.document = document
	f.root = document.Content[0]
	if f.root.Kind != yaml.MappingNode {
		return nil, errors.New("the file does not hold `name: value` lines; fix that first")
	}
	f.indent = indentOf(f.root)
	keepBlankLines(f.root, strings.Split(source, "\n"))
	f.dropsComments = f.preamble == "" && countHashes(document) < strings.Count(source, "#")
	return f, nil
}

func parseDocument(source string) (*yaml.Node, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(source))
	err := decoder.Decode(&document)
	if err == nil {
		err = decoder.Decode(new(yaml.Node))
	}
	switch {
	case err == nil:
		return nil, errors.New("the file has several documents; remove the --- between them, or edit it by hand")
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("the file is not valid YAML (%s); fix that first", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return &document, nil
}

func firstLineEnd(source string) string {
	i := strings.IndexAny(source, "\r\n")
	switch {
	case i < 0:
		return "\n"
	case strings.HasPrefix(source[i:], "\r\n"):
		return "\r\n"
	}
	return source[i : i+1]
}

// indentOf returns the file's step of indentation.
func indentOf(root *yaml.Node) int {
	for pair := range slices.Chunk(root.Content, 2) {
		key, value := pair[0], pair[1]
		if isBlock(value) && value.Line > key.Line && value.Column > key.Column {
			return value.Column - key.Column
		}
	}
	return 2
}

// keepBlankLines marks the top-level keys that have a blank line above them or above their
// comment. The encoder writes a line break at the start of a comment as a blank line.
func keepBlankLines(root *yaml.Node, lines []string) {
	for i := 2; i < len(root.Content) && !isFlow(root); i += 2 {
		key := root.Content[i]
		above := key.Line - 2 // an index into lines
		for above > 0 && strings.HasPrefix(lines[above], "#") {
			above--
		}
		last := root.Content[i-1]
		for len(last.Content) > 0 {
			last = last.Content[len(last.Content)-1]
		}
		// The encoder adds a blank line of its own after a foot comment, and a block scalar may take one for its text.
		hasItsOwn := root.Content[i-2].FootComment != "" || last.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
		if above >= 0 && lines[above] == "" && !hasItsOwn {
			key.HeadComment = "\n" + key.HeadComment
		}
	}
}

// countHashes counts the # signs in the comments and values of a tree. The parser has
// lost a comment if the tree has fewer than the text, and the encoder if it has more.
func countHashes(root *yaml.Node) int {
	count := 0
	walk(root, func(n *yaml.Node) {
		count += strings.Count(n.HeadComment+n.LineComment+n.FootComment+n.Value, "#")
	})
	return count
}

var errLosesComment = errors.New("that would lose a comment, such as one right after a [ or {; move the comment, or edit the file by hand")

// encode returns the bytes of the file as its tree now stands.
func (f *file) encode() ([]byte, error) {
	source, err := f.encodeTree()
	if err != nil {
		return nil, errLayout
	}
	if f.dropsComments || strings.Count(source, "#") < countHashes(f.document) {
		return nil, errLosesComment
	}
	source = strings.ReplaceAll(f.preamble+source, "\n", f.lineEnd)
	if f.masked {
		source = unmask(source)
	}
	return f.encoding.Encode([]byte(source)), nil
}

func (f *file) encodeTree() (string, error) {
	if len(f.root.Content) == 0 && !isFlow(f.root) { // the encoder would write {}
		comments := allComments(f.document)
		if comments == "" {
			return "", nil
		}
		return comments + "\n", nil
	}
	walk(f.root, avoidEncoderFaults)
	var source strings.Builder
	encoder := yaml.NewEncoder(&source)
	encoder.SetIndent(f.indent)
	if err := encoder.Encode(f.document); err != nil {
		return "", err
	}
	err := encoder.Close()
	return source.String(), err
}

// avoidEncoderFaults adjusts the nodes that the encoder would not write as it read them.
func avoidEncoderFaults(n *yaml.Node) {
	if n.Tag == "!!merge" { // it would become "!!merge <<"
		n.Tag = ""
	}
	if n.Style&yaml.FoldedStyle != 0 && strings.Contains(strings.TrimSuffix(n.Value, "\n"), "\n") { // it could gain lines
		n.Style = n.Style&^yaml.FoldedStyle | yaml.LiteralStyle
	}
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			key, value := pair[0], pair[1]
			if !isBlock(value) && !isBlank(value) { // the value joins the key's line, and would displace its comment
				key.HeadComment = joinLines(key.HeadComment, key.LineComment)
				key.LineComment = ""
			}
		}
	}
	if isFlow(n) {
		walk(n, func(n *yaml.Node) {
			if isBlank(n) { // it would become ''
				n.Value = "null"
			}
		})
	}
}

// The parser takes only UTF-8. Any other byte, as in a Latin-1 comment, passes
// through it as the private-use character maskBase plus the byte.
const maskBase = 0xEF00

func mask(source string) string {
	var masked strings.Builder
	for i, r := range source {
		if r == utf8.RuneError && !strings.HasPrefix(source[i:], "\uFFFD") {
			r = maskBase + rune(source[i])
		}
		masked.WriteRune(r)
	}
	return masked.String()
}

func unmask(source string) string {
	var original strings.Builder
	for _, r := range source {
		if r >= maskBase+utf8.RuneSelf && r <= maskBase+0xFF {
			original.WriteByte(byte(r - maskBase))
		} else {
			original.WriteRune(r)
		}
	}
	return original.String()
}
