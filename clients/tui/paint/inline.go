package paint

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/luc-harness/luc/api/render"
)

// newInlineParser returns a parser for which all text is one paragraph. Link definitions
// stay text, since the lines that use a definition may be printed before it arrives.
func newInlineParser() parser.Parser {
	inlineParsers := append(parser.DefaultInlineParsers(), util.Prioritized(strikethroughParser{}, 500))
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(inlineParsers...),
	)
}

// parseInline returns a node whose children are the inline elements of source, which
// must hold no empty line. The parser's time can grow with the square of the length,
// so callers pass a bounded part: a paragraph's window or a table's cell.
func (s *Style) parseInline(source string) ast.Node {
	reader := text.NewReader([]byte(source))
	reader.Advance(countLeading(source, whitespace))
	root := s.inlineParser().Parse(reader)
	if root.HasChildren() {
		return root.FirstChild()
	}
	return root
}

// inline renders the text of a block. A line break stays a line break, as in a chat.
func (s *Style) inline(source string, base format) spans {
	r := inlineRenderer{source: []byte(source), keepBackticks: s.colors[cyan] == ""}
	leading := source[:countLeading(source, whitespace)]
	if strings.Contains(leading, "\n") {
		r.add("\n", base)
	} else if leading != "" {
		r.add(" ", base)
	}
	r.addChildren(s.parseInline(source), base)
	return r.out
}

// splitPoint returns an offset at or soon after from where source can be rendered in
// two parts: outside all emphasis, code and links, and before any blanks.
func (s *Style) splitPoint(source string, from int) int {
	const longestWord = 64
	offset := len(source)
	for node := s.parseInline(source).FirstChild(); node != nil; node = node.NextSibling() {
		plain, isPlain := node.(*ast.Text)
		if !isPlain || plain.Segment.Stop < from {
			continue
		}
		offset = max(from, plain.Segment.Start)
		limit := min(plain.Segment.Stop+1, offset+longestWord, len(source))
		offset += max(0, strings.IndexAny(source[offset:limit], " \n"))
		break
	}
	if wordEnd := len(strings.TrimRight(source[:offset], whitespace)); wordEnd > 0 {
		return wordEnd
	}
	return offset
}

// An inlineRenderer turns goldmark's inline nodes into spans.
type inlineRenderer struct {
	source []byte
	// keepBackticks is set when no colour can mark code.
	keepBackticks bool
	out           spans
}

func (r *inlineRenderer) add(text string, f format) {
	if text != "" {
		r.out = append(r.out, span{strings.ReplaceAll(text, "\t", " "), f})
	}
}

func (r *inlineRenderer) addChildren(parent ast.Node, f format) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		r.addNode(child, f)
	}
}

func (r *inlineRenderer) addNode(node ast.Node, f format) {
	switch node := node.(type) {
	case *ast.Text:
		r.add(unescape(node.Value(r.source)), f)
		if node.SoftLineBreak() || node.HardLineBreak() {
			r.add("\n", f)
		}
	case *ast.CodeSpan:
		r.addCode(node, format{role: cyan, attrs: f.attrs})
	case *ast.Emphasis:
		r.addChildren(node, f.with(emphasisAttrs(node.Level)))
	case *ast.Link:
		r.addLink(node, node.Destination, node.Title, f)
	case *ast.Image:
		r.addLink(node, node.Destination, node.Title, f)
	case *ast.AutoLink:
		r.add(string(node.Label(r.source)), f.with(underline))
	case *ast.RawHTML:
		r.add(string(node.Segments.Value(r.source)), f)
	}
}

func emphasisAttrs(level int) attrs {
	switch level {
	case 1:
		return italic
	case strikethroughLevel:
		return strikethrough
	}
	return bold
}

func (r *inlineRenderer) addCode(node *ast.CodeSpan, f format) {
	var code string
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		code += strings.ReplaceAll(string(child.(*ast.Text).Value(r.source)), "\n", " ")
	}
	if r.keepBackticks {
		code = "`" + code + "`"
	}
	r.add(code, f)
}

// addLink always shows where a link leads, since its label may say otherwise.
func (r *inlineRenderer) addLink(node ast.Node, destination, title []byte, f format) {
	start := len(r.out)
	r.addChildren(node, f.with(underline))
	label := r.out[start:]
	target := unescape(destination)
	if len(title) > 0 {
		target += ` "` + unescape(title) + `"`
	}
	if target == "" || target == label.String() {
		return
	}
	if len(label) > 0 {
		r.add(" ", f)
	}
	r.add("("+target+")", format{role: Muted})
}

// unescape resolves backslashes and character references. It does so in one pass, so
// that `\&lt;` stays "&lt;". A reference can name any control character, so the result
// is made safe again.
func unescape(source []byte) string {
	var out []byte
	for len(source) > 0 {
		if len(source) > 1 && source[0] == '\\' && util.IsPunct(source[1]) {
			out = append(out, source[1])
			source = source[2:]
		} else if length := referenceLength(source); length > 0 {
			out = append(out, util.ResolveEntityNames(util.ResolveNumericReferences(source[:length]))...)
			source = source[length:]
		} else {
			out = append(out, source[0])
			source = source[1:]
		}
	}
	return render.Safe(string(out))
}

// referenceLength returns the length of the "&name;" or "&#number;" that source starts with, or 0.
func referenceLength(source []byte) int {
	if source[0] != '&' {
		return 0
	}
	end := 1
	for end < len(source) && (source[end] == '#' || util.IsAlphaNumeric(source[end])) {
		end++
	}
	if end == len(source) || source[end] != ';' {
		return 0
	}
	return end + 1
}

// strikethroughLevel is the level of emphasis that stands for strikethrough.
const strikethroughLevel = 3

// strikethroughParser parses ~~text~~. Goldmark's own extension also accepts a single
// tilde, which is more often a home folder or "about".
type strikethroughParser struct{}

func (strikethroughParser) Trigger() []byte                           { return []byte{'~'} }
func (strikethroughParser) IsDelimiter(b byte) bool                   { return b == '~' }
func (strikethroughParser) CanOpenCloser(a, b *parser.Delimiter) bool { return a.Char == b.Char }
func (strikethroughParser) OnMatch(int) ast.Node                      { return ast.NewEmphasis(strikethroughLevel) }

func (p strikethroughParser) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	const tildes = 2
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	delimiter := parser.ScanDelimiter(line, before, tildes, p)
	if delimiter == nil || delimiter.OriginalLength != tildes || before == '~' {
		return nil
	}
	delimiter.Segment = segment.WithStop(segment.Start + tildes)
	block.Advance(tildes)
	context.PushDelimiter(delimiter)
	return delimiter
}
