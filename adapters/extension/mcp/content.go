package mcp

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const maxImages = 20

// rendering turns a server's content into a result. What a model cannot take is
// saved as a file, and named.
type rendering struct {
	blobs    tool.Blobs // without them, such content is only mentioned
	textOnly bool

	parts    []string
	images   []tool.Image
	saved    []string
	binaries [][]byte
}

func (r *rendering) result() tool.Result {
	return tool.Result{Text: strings.Join(r.parts, "\n"), Images: r.images, Blobs: r.saved}
}

func (r *rendering) block(block sdk.Content) {
	switch b := block.(type) {
	case nil:
	case *sdk.TextContent:
		r.parts = append(r.parts, b.Text)
	case *sdk.ImageContent:
		r.binary(b.MIMEType, b.Data)
	case *sdk.AudioContent:
		r.binary(b.MIMEType, b.Data)
	case *sdk.ResourceLink:
		r.parts = append(r.parts, "[link to the resource "+describeResource(b.URI, b.Name, b.MIMEType, b.Description)+"]")
	case *sdk.EmbeddedResource:
		r.resource(b.Resource)
	default:
		data, _ := block.MarshalJSON() // it was decoded from JSON
		r.parts = append(r.parts, string(data))
	}
}

func (r *rendering) resource(contents *sdk.ResourceContents) {
	if contents == nil {
		return
	}
	if r.parts = append(r.parts, "[resource "+contents.URI+"]"); contents.Blob == nil {
		r.parts = append(r.parts, contents.Text)
	} else if strings.HasPrefix(contents.MIMEType, "text/") {
		r.parts = append(r.parts, strings.ToValidUTF8(string(contents.Blob), "\ufffd"))
	} else {
		r.binary(contents.MIMEType, contents.Blob)
	}
}

func (r *rendering) binary(mediaType string, data []byte) {
	r.binaries = append(r.binaries, data)
	if !r.textOnly && len(r.images) < maxImages && images.Is(data) {
		if image, err := images.Fit(mendPNG(data)); err == nil {
			r.images = append(r.images, image)
			return
		}
	}
	fate := "left out"
	if r.blobs != nil {
		if id, err := r.save(data); err != nil {
			fate = "lost: " + err.Error()
		} else {
			fate, r.saved = "saved as "+r.blobs.Path(id), append(r.saved, id)
		}
	}
	r.parts = append(r.parts, fmt.Sprintf("[%d bytes of %s, %s]", len(data), cmp.Or(mediaType, "binary data"), fate))
}

func (r *rendering) save(data []byte) (string, error) {
	id, w, err := r.blobs.Create()
	if err != nil {
		return "", err
	}
	_, err = w.Write(data)
	return id, errors.Join(err, w.Close())
}

// structured adds structuredContent, unless it only repeats the blocks, as the
// protocol advises servers to make it.
func (r *rendering) structured(value any) {
	if value == nil {
		return
	}
	data, _ := api.Encode(value) // it was decoded from JSON
	forms := []any{value}
	if fields, _ := value.(map[string]any); len(fields) == 1 { // such as {"result": ...}
		for _, inner := range fields {
			forms = append(forms, inner)
		}
	}
	says := func(part string) bool {
		var parsed any
		valid := json.Valid([]byte(part)) && json.Unmarshal(appendMarked(nil, part), &parsed) == nil
		parsed = restoreNumbers(parsed)
		return slices.ContainsFunc(forms, func(form any) bool { return form == any(part) || valid && reflect.DeepEqual(form, parsed) })
	}
	if slices.ContainsFunc(r.parts, says) {
		return
	}
	text := string(data)
	for _, binary := range r.binaries[:min(len(r.binaries), maxImages)] {
		if len(binary) > 48 {
			text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString(binary), "[as above]")
		}
	}
	r.parts = append(r.parts, text)
}

func describeResource(uri, name, mediaType, description string) string {
	details := slices.DeleteFunc([]string{name, mediaType, description}, func(s string) bool { return s == "" })
	if len(details) == 0 {
		return uri
	}
	return uri + " (" + strings.Join(strings.Fields(strings.Join(details, "; ")), " ") + ")"
}
