package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// kind says how a document is shown to the model.
type kind int

const (
	unreadable kind = iota
	plainText
	webPage
	image
)

// document is a server's answer.
type document struct {
	url *url.URL
	// location is the target of a redirect.
	location string
	// errorStatus is set for a status that is neither a success nor a redirect, as in "404 Not Found".
	errorStatus string
	contentType string
	body        []byte
}

func mediaTypeOf(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// declaresType reports whether the server has said what the body is.
func (d document) declaresType() bool {
	mediaType := mediaTypeOf(d.contentType)
	return mediaType != "" && !strings.HasSuffix(mediaType, "/octet-stream")
}

func (d document) mediaType() string {
	if d.declaresType() {
		return mediaTypeOf(d.contentType)
	}
	return mediaTypeOf(http.DetectContentType(d.body))
}

func (d document) kind() kind {
	family, subtype, _ := strings.Cut(d.mediaType(), "/")
	// The syntax of both application/x-yaml and application/openapi+yaml is yaml.
	syntax := strings.TrimPrefix(subtype[strings.LastIndexByte(subtype, '+')+1:], "x-")
	textSyntaxes := []string{"json", "ndjson", "jsonl", "xml", "yaml", "toml", "javascript", "typescript", "sh", "sql", "graphql"}
	switch {
	case subtype == "html" || subtype == "xhtml+xml":
		return webPage
	case family == "text" || slices.Contains(textSyntaxes, syntax):
		return plainText
	case family == "image":
		return image
	}
	return unreadable
}

func (d document) unreadableError() error {
	return fmt.Errorf("it is of type %.80s, and only HTML, text, JSON and images can be shown; "+
		"download it with a shell command", d.mediaType())
}

// text returns the body as UTF-8, and a web page as Markdown.
func (d document) text(ctx context.Context) (string, error) {
	kind := d.kind()
	if kind != plainText && kind != webPage {
		return "", d.unreadableError()
	}
	body := d.decoded()
	if kind == webPage {
		return markdown(ctx, body, d.url)
	}
	if bytes.IndexByte(body, 0) >= 0 {
		return "", errors.New("it is binary, though it is sent as text; download it with a shell command")
	}
	return string(body), nil
}

// decoded returns the body as UTF-8. The encoding is taken from a byte order mark, then
// from the header, then from whether all of the body is valid UTF-8, and then from a
// page's meta tag. The last resort is Windows-1252.
func (d document) decoded() []byte {
	encoding, _, certain := charset.DetermineEncoding(d.body, d.contentType)
	body := d.body
	if certain || !utf8.Valid(body) {
		body, _ = encoding.NewDecoder().Bytes(body) // Damage becomes U+FFFD, not an error.
	}
	return text.StripBOM(bytes.ToValidUTF8(body, []byte("\uFFFD")))
}
