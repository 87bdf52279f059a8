package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// A page with more tags or lines than this is shown as plain text.
	maxTags  = 150_000
	maxLines = 500_000
	// maxNesting bounds the lists and quotes around a line, each of which lengthens it.
	maxNesting = 8
)

// markdown converts a page. The converter cannot be stopped, so it is left to
// finish alone if ctx ends.
func markdown(ctx context.Context, source []byte, address *url.URL) (string, error) {
	page := simplify(source)
	done := make(chan string, 1)
	go func() {
		text, err := convert(page, address)
		if err != nil {
			text = "[The page is too complex for Markdown, so this is only its text.]\n" + page.plain()
		}
		if page.title != "" && text != "" {
			text = "Title: " + page.title + "\n\n" + text
		}
		done <- text
	}()
	select {
	case text := <-done:
		return text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func convert(page *simplified, address *url.URL) (text string, err error) {
	defer func() {
		if cause := recover(); cause != nil { // No page may end the daemon.
			err = fmt.Errorf("the converter failed: %v", cause)
		}
	}()
	if page.tags > maxTags || bytes.Count(page.html.Bytes(), []byte("\n")) > maxLines {
		return "", errors.New("it is too large")
	}
	root, err := html.Parse(&page.html)
	if err != nil {
		return "", err
	}
	if declared, err := address.Parse(page.base); err == nil {
		address = declared
	}
	cleaner := treeCleaner{base: address, linkRoom: maxBody}
	cleaner.clean(root, 0)
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
		),
		strikethrough.NewStrikethroughPlugin(),
	))
	registerTables(c)
	converted, err := c.ConvertNode(root)
	return string(converted), err
}

// treeCleaner prepares a parsed page for the converter. It makes links absolute, and
// keeps the size of the Markdown in proportion to the page.
type treeCleaner struct {
	base *url.URL
	// linkRoom is how many more bytes of links are kept.
	linkRoom int
}

// clean changes a node and its descendants. nesting counts the lists and quotes around the node.
func (t *treeCleaner) clean(n *html.Node, nesting int) {
	switch n.DataAtom {
	case atom.Ul, atom.Ol, atom.Blockquote:
		if start, err := strconv.ParseUint(attribute(n.Attr, "start"), 10, 16); err != nil || start > 9999 {
			n.Attr = nil
		}
		nesting++
		if nesting > maxNesting {
			setTag(n, atom.Div)
		}
	case atom.A:
		n.Attr = []html.Attribute{{Key: "href", Val: t.absolute(attribute(n.Attr, "href"))}}
	case atom.Img:
		alt := attribute(n.Attr, "alt")
		if src := t.absolute(attribute(n.Attr, "src")); src != "" {
			n.Attr = []html.Attribute{{Key: "src", Val: src}, {Key: "alt", Val: alt}}
		} else {
			setTag(n, atom.Span) // The converter is slow to join bare texts.
			n.AppendChild(&html.Node{Type: html.TextNode, Data: alt})
		}
	}
	for child := range n.ChildNodes() {
		t.clean(child, nesting)
	}
}

func setTag(n *html.Node, tag atom.Atom) {
	n.Data = tag.String()
	n.DataAtom = tag
}

// absolute returns a link as an absolute URL. It returns "" for a link that leads to no
// other document: a place on this page, a script or inline data.
func (t *treeCleaner) absolute(link string) string {
	if link == "" || link[0] == '#' || t.linkRoom <= 0 {
		return ""
	}
	t.linkRoom -= len(link)
	u, err := t.base.Parse(link)
	if err != nil || u.Scheme == "data" || u.Scheme == "javascript" {
		return ""
	}
	link = u.String()
	t.linkRoom -= len(link)
	return link
}
