package main

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages := manualPages{}
	checked := 0
	for _, path := range manualPaths(t) {
		for _, link := range pages.read(t, path).links {
			target, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", path, err)
				continue
			}
			if target.IsAbs() {
				continue
			}
			checked++
			file := path
			if target.Path != "" {
				file = filepath.Join(filepath.Dir(path), target.Path)
			}
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, link)
				continue
			}
			if target.Fragment != "" && filepath.Ext(file) == ".md" && !pages.read(t, file).anchors[target.Fragment] {
				t.Errorf("%s links to %s, but that page has no such heading", path, link)
			}
		}
	}
	if checked < 100 {
		t.Fatalf("found only %d relative links in the manual", checked)
	}
}

// manualPaths returns the Markdown files at the repository's root and below docs.
func manualPaths(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob("../../*.md")
	if err != nil {
		t.Fatal(err)
	}
	err = filepath.WalkDir("../../docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// manualPage holds the destinations of a page's links and images, and the anchors of its headings.
type manualPage struct {
	links   []string
	anchors map[string]bool
}

// manualPages holds the pages that have been read, by path.
type manualPages map[string]manualPage

func (pages manualPages) read(t *testing.T, path string) manualPage {
	t.Helper()
	if page, ok := pages[path]; ok {
		return page
	}
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := manualPage{anchors: map[string]bool{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	err = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.Heading:
			page.addAnchor(textBelow(node, source))
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	pages[path] = page
	return page
}

// addAnchor adds the anchor that GitHub gives a heading. A repeated heading gets a number.
func (p manualPage) addAnchor(heading string) {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
	anchor := plain
	for n := 1; p.anchors[anchor]; n++ {
		anchor = fmt.Sprintf("%s-%d", plain, n)
	}
	p.anchors[anchor] = true
}

// textBelow returns a node's text without its markup.
func textBelow(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(textBelow(child, source))
	}
	return all.String()
}
