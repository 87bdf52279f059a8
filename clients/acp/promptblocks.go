package acp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/api"
)

// imagePlaceholder stands for an image in the text of a prompt.
const imagePlaceholder = "[image]"

// promptBlock is a part of a prompt: text, an image, a link or an embedded resource.
type promptBlock struct {
	Type, Text, URI, Data string
	Resource              struct {
		URI, MimeType, Blob string
		Text                *string
	}
}

// startParams makes a prompt for the daemon of the editor's blocks. A file is named
// where it was mentioned, and what the editor embeds of the file goes along as data,
// which is never run as a command. A link brings no content, so the model has to Read it.
func startParams(blocks []promptBlock) (api.StartParams, error) {
	var prompt strings.Builder
	var embedded []string
	var attachments []api.Attachment
	for i, block := range blocks {
		resource := block.Resource
		isImage := block.Type == "image" || block.Type == "resource" && strings.HasPrefix(resource.MimeType, "image/")
		switch {
		case block.Type == "text" && i > 0 && blocks[i-1].Type == "text":
			appendPart(&prompt, "\n", block.Text)
		case block.Type == "text":
			appendPart(&prompt, " ", block.Text)
		case block.Type == "resource_link" && block.URI != "":
			appendPart(&prompt, " ", "@"+mentionOf(block.URI))
		case block.Type == "resource" && resource.Text != nil:
			mention := mentionOf(resource.URI)
			appendPart(&prompt, " ", "@"+mention)
			embedded = append(embedded, fmt.Sprintf("%s, as the editor has it:\n%s", mention, fenced(*resource.Text)))
			if path := pathOf(resource.URI); path != "" {
				// The attachment lets the permission rules see the file.
				attachments = append(attachments, api.Attachment{Path: path})
			}
		case isImage:
			image, err := decodeImage(block, i+1)
			if err != nil {
				return api.StartParams{}, err
			}
			appendPart(&prompt, " ", imagePlaceholder)
			attachments = append(attachments, image)
		default:
			return api.StartParams{}, invalidParams("block %d of the prompt (%.40q) cannot be used; "+
				"luc takes text, images, links and embedded text", i+1, block.Type)
		}
	}
	start := api.StartParams{Prompt: prompt.String(), Data: strings.Join(embedded, "\n\n")}
	start.Attachments = attachments
	return start, nil
}

// appendPart adds part to the prompt, after a separator if no white space stands between them.
func appendPart(prompt *strings.Builder, separator, part string) {
	before := prompt.String()
	endsInWord := before != "" && before == strings.TrimRightFunc(before, unicode.IsSpace)
	startsWithWord := part != "" && part == strings.TrimLeftFunc(part, unicode.IsSpace)
	if endsInWord && startsWithWord {
		prompt.WriteString(separator)
	}
	prompt.WriteString(part)
}

// decodeImage returns the image in a block. number counts the blocks from 1, for errors.
func decodeImage(block promptBlock, number int) (api.Attachment, error) {
	data, err := base64.StdEncoding.DecodeString(cmp.Or(block.Data, block.Resource.Blob))
	if err != nil {
		return api.Attachment{}, invalidParams("block %d of the prompt is not base64: %v", number, err)
	}
	if len(data) == 0 {
		return api.Attachment{}, invalidParams("block %d of the prompt is an image without data", number)
	}
	return api.Attachment{Path: pathOf(cmp.Or(block.URI, block.Resource.URI)), Data: data}, nil
}

// mentionOf returns how the prompt names a URI. A file is named by its path, with any
// selection after a #. Any other URI stays as it is.
func mentionOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Path == "" {
		return uri
	}
	return strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
}

// pathOf returns the file that a URI names, or "". Some editors leave a path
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
