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
)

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
	// location is set for a redirect, and failure for another status that is no success.
	location, failure string
	contentType       string
	body              []byte
}

func (v *visit) receive(ctx context.Context, u *url.URL, response *http.Response) (doc document, err error) {
	doc = document{url: u, contentType: response.Header.Get("Content-Type")}
	if response.StatusCode/100 == 3 {
		if doc.location = response.Header.Get("Location"); doc.location != "" {
			return doc, nil
		}
	}
	reserve := func(start []byte, size int64) error {
		return v.reserve(ctx, document{contentType: doc.contentType, body: start}, size)
	}
	if response.StatusCode/100 != 2 {
		doc.failure = status(response)
		doc.body, _ = readBody(response, reserve) // the status is the news
		return doc, nil
	}
	if doc.labelled() && doc.kind() == unreadable {
		return doc, doc.refusal()
	}
	doc.body, err = readBody(response, reserve)
	return doc, err
}

func mediaTypeOf(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// labelled reports whether the server has said what the body is.
func (d document) labelled() bool {
	mediaType := mediaTypeOf(d.contentType)
	return mediaType != "" && !strings.HasSuffix(mediaType, "/octet-stream")
}

func (d document) mediaType() string {
	if d.labelled() {
		return mediaTypeOf(d.contentType)
	}
	return mediaTypeOf(http.DetectContentType(d.body))
}

func (d document) kind() kind {
	family, subtype, _ := strings.Cut(d.mediaType(), "/")
	syntax := strings.TrimPrefix(subtype[strings.LastIndexByte(subtype, '+')+1:], "x-")
	switch {
	case subtype == "html" || subtype == "xhtml+xml":
		return webPage
	case family == "text" || slices.Contains(strings.Fields("json ndjson jsonl xml yaml toml javascript typescript sh sql graphql"), syntax):
		return plainText
	case family == "image":
		return image
	}
	return unreadable
}

func (d document) refusal() error {
	return fmt.Errorf("it is of type %.80s, and only HTML, text, JSON and images can be shown; download it with a shell command", d.mediaType())
}

// text returns the body as UTF-8, and a web page as Markdown.
func (d document) text(ctx context.Context) (string, error) {
	kind := d.kind()
	if kind != plainText && kind != webPage {
		return "", d.refusal()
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

// decoded goes by a byte order mark, then the header, then whether all of the body
// is UTF-8, and then a page's meta tag. The last resort is Windows-1252.
func (d document) decoded() []byte {
	encoding, _, certain := charset.DetermineEncoding(d.body, d.contentType)
	body := d.body
	if certain || !utf8.Valid(body) {
		body, _ = encoding.NewDecoder().Bytes(body) // damage becomes U+FFFD, not an error
	}
	return bytes.TrimPrefix(bytes.ToValidUTF8(body, []byte("\uFFFD")), []byte("\uFEFF"))
}
