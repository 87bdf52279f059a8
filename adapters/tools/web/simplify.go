package web

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// simplified is a page with only the tags and attributes that Markdown can express.
// A parser multiplies unclosed tags that differ, so it is not given the original.
type simplified struct {
	html  bytes.Buffer
	tags  int
	text  strings.Builder // the page without any markup
	title string
	base  string // the href of the page's base element
}

func simplify(source []byte) *simplified {
	s := &simplified{}
	tokens := html.NewTokenizer(bytes.NewReader(source))
	var skipping atom.Atom // the element whose content is passed over
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		switch {
		case token.Type == html.EndTagToken && token.DataAtom == skipping:
			skipping = 0
		case token.Type == html.TextToken && skipping == atom.Title && s.title == "" && s.tags == 0:
			s.title = oneLine(token.Data, 300)
		case skipping != 0 || token.Type == html.CommentToken || token.Type == html.DoctypeToken:
		case token.Type == html.TextToken:
			s.html.WriteString(html.EscapeString(token.Data))
			s.text.WriteString(token.Data)
		case token.Type == html.SelfClosingTagToken && isInvisible(token.DataAtom):
			tokens.NextIsNotRawText()
		case token.Type == html.StartTagToken && isInvisible(token.DataAtom):
			skipping = token.DataAtom
		case token.DataAtom == atom.Noscript: // No script runs, so the content is part of the page.
			tokens.NextIsNotRawText()
		case token.DataAtom == atom.Base && s.base == "":
			s.base = attribute(token.Attr, "href")
		default:
			s.addTag(token)
		}
	}
	return s
}

// isInvisible reports whether an element's content is not part of the page's text.
func isInvisible(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Template, atom.Iframe, atom.Noembed, atom.Noframes:
		return true
	}
	return false
}

// addTag writes a tag in its simplest spelling, or drops it if Markdown has no use for it.
func (s *simplified) addTag(token html.Token) {
	var kept []string // the names of the attributes to keep
	switch token.DataAtom {
	case atom.A:
		kept = []string{"href"}
	case atom.Img:
		kept = []string{"src", "alt"}
	case atom.B, atom.Strong:
		token.Data = "b"
	case atom.I, atom.Em:
		token.Data = "i"
	case atom.S, atom.Strike, atom.Del:
		token.Data = "del"
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		token.Data = "code"
		s.moveClassToPre(attribute(token.Attr, "class"))
	case atom.Button, atom.Option, atom.Label:
		s.html.WriteByte(' ')
		s.text.WriteByte(' ')
		return
	case atom.Sup:
		if token.Type == html.StartTagToken {
			s.html.WriteByte('^')
			s.text.WriteByte('^')
		}
		return
	case atom.Pre, atom.Ol, atom.Td, atom.Th:
		kept = []string{"class", "start", "colspan", "rowspan"}
		s.text.WriteByte('\n')
	case atom.P, atom.Br, atom.Hr, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Ul, atom.Li, atom.Blockquote,
		atom.Table, atom.Caption, atom.Tr, atom.Dl, atom.Dt, atom.Dd:
		s.text.WriteByte('\n')
	case atom.Div, atom.Main, atom.Article, atom.Section, atom.Nav, atom.Aside, atom.Header, atom.Footer, atom.Address, atom.Center,
		atom.Figure, atom.Figcaption, atom.Details, atom.Summary, atom.Form, atom.Fieldset, atom.Legend, atom.Dialog:
		token.Data = "div"
		s.text.WriteByte('\n')
	default:
		return
	}
	all := token.Attr
	token.Attr = nil
	for _, key := range kept {
		if value := attribute(all, key); value != "" && len(value) <= maxURL {
			token.Attr = append(token.Attr, html.Attribute{Key: key, Val: value})
		}
	}
	s.html.WriteString(token.String())
	s.tags++
}

// moveClassToPre keeps the language of a block that is written <pre><code class="language-go">.
func (s *simplified) moveClassToPre(class string) {
	if class != "" && bytes.HasSuffix(s.html.Bytes(), []byte("<pre>")) {
		s.html.Truncate(s.html.Len() - len(">"))
		s.html.WriteString(` class="` + html.EscapeString(class) + `">`)
	}
}

// plain returns the text without blank lines.
func (s *simplified) plain() string {
	var b strings.Builder
	for line := range strings.Lines(s.text.String()) {
		if strings.TrimSpace(line) != "" {
			b.WriteString(line)
		}
	}
	return b.String()
}

func attribute(all []html.Attribute, key string) string {
	for _, a := range all {
		if a.Key == key {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}
