package acp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// block is a part of a prompt.
type block struct {
	Type, Text, URI, Data string
	Resource              struct {
		URI, MimeType, Blob string
		Text                *string
	}
}

// startOf makes a prompt of blocks. A file is named where it was mentioned, and
// what the editor embeds of it goes along as data, which is never a command. A link
// brings no content, so the model has to Read it.
func startOf(blocks []block) (start api.StartParams, err error) {
	var prompt strings.Builder
	var embedded []string
	for i, b := range blocks {
		part, gap := b.Text, " "
		switch r := b.Resource; {
		case b.Type == "text":
			if i > 0 && blocks[i-1].Type == "text" {
				gap = "\n"
			}
		case b.Type == "resource_link" && b.URI != "":
			part = "@" + placeOf(b.URI)
		case b.Type == "resource" && r.Text != nil:
			part, embedded = "@"+placeOf(r.URI), append(embedded, fmt.Sprintf("%s, as the editor has it:\n%s", placeOf(r.URI), fenced(*r.Text)))
			if pathOf(r.URI) != "" { // for the rules to see
				start.Attachments = append(start.Attachments, api.Attachment{Path: pathOf(r.URI)})
			}
		case b.Type == "image", b.Type == "resource" && strings.HasPrefix(r.MimeType, "image/"):
			data, err := base64.StdEncoding.DecodeString(cmp.Or(b.Data, r.Blob))
			if err != nil {
				return start, invalid("block %d of the prompt is not base64: %v", i+1, err)
			}
			if len(data) == 0 {
				return start, invalid("block %d of the prompt is an image without data", i+1)
			}
			part = "[image]"
			start.Attachments = append(start.Attachments, api.Attachment{Path: pathOf(cmp.Or(b.URI, r.URI)), Data: data})
		default:
			return start, invalid("block %d of the prompt (%.40q) cannot be used; luc takes text, images, links and embedded text", i+1, b.Type)
		}
		if before := prompt.String(); before != "" && before == strings.TrimRightFunc(before, unicode.IsSpace) && part != "" && part == strings.TrimLeftFunc(part, unicode.IsSpace) {
			prompt.WriteString(gap)
		}
		prompt.WriteString(part)
	}
	start.Prompt, start.Data = prompt.String(), strings.Join(embedded, "\n\n")
	return start, nil
}

// placeOf returns a file's address as its path, with any selection, and another as it is.
func placeOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Path == "" {
		return uri
	}
	return strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
}

// pathOf returns the file that an address names, or "". Some editors leave a path
// unescaped, or give it without a scheme.
func pathOf(uri string) string {
	u, err := url.Parse(uri)
	if err == nil && u.Scheme == "file" {
		return u.Path
	}
	path := strings.TrimPrefix(uri, "file://")
	if !strings.HasPrefix(path, "/") {
		return ""
	}
	path, _, _ = strings.Cut(path, "#")
	return path
}

func fenced(text string) string { return strings.TrimSuffix(render.Fenced("", text), "\n") }
