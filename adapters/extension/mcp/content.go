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

// maxImages is how many images one result may hold.
const maxImages = 20

// resultBuilder turns a server's content into a tool's result. Content that a model cannot
// take is saved as a file, which the result names.
type resultBuilder struct {
	// blobs is where such files go. If it is nil, the content is only mentioned.
	blobs    tool.Blobs
	textOnly bool

	parts  []string
	images []tool.Image
	saved  []string // the ids of the blobs
	// binaries holds all binary content, so that addStructured does not repeat it.
	binaries [][]byte
}

func (r *resultBuilder) result() tool.Result {
	return tool.Result{Text: strings.Join(r.parts, "\n"), Images: r.images, Blobs: r.saved}
}

func (r *resultBuilder) addText(text string) { r.parts = append(r.parts, text) }

func (r *resultBuilder) addBlock(block sdk.Content) {
	switch b := block.(type) {
	case nil:
	case *sdk.TextContent:
		r.addText(b.Text)
	case *sdk.ImageContent:
		r.addBinary(b.MIMEType, b.Data)
	case *sdk.AudioContent:
		r.addBinary(b.MIMEType, b.Data)
	case *sdk.ResourceLink:
		r.addText("[link to the resource " + describeResource(b.URI, b.Name, b.MIMEType, b.Description) + "]")
	case *sdk.EmbeddedResource:
		r.addResource(b.Resource)
	default:
		data, _ := block.MarshalJSON() // What was decoded from JSON always encodes.
		r.addText(string(data))
	}
}

func (r *resultBuilder) addResource(contents *sdk.ResourceContents) {
	if contents == nil {
		return
	}
	r.addText("[resource " + contents.URI + "]")
	switch {
	case contents.Blob == nil:
		r.addText(contents.Text)
	case strings.HasPrefix(contents.MIMEType, "text/"):
		r.addText(strings.ToValidUTF8(string(contents.Blob), "\ufffd"))
	default:
		r.addBinary(contents.MIMEType, contents.Blob)
	}
}

func (r *resultBuilder) addBinary(mediaType string, data []byte) {
	r.binaries = append(r.binaries, data)
	if !r.textOnly && len(r.images) < maxImages && images.Is(data) {
		if image, err := images.Fit(mendPNG(data)); err == nil {
			r.images = append(r.images, image)
			return
		}
	}
	outcome := "left out"
	if r.blobs != nil {
		id, err := r.save(data)
		if err != nil {
			outcome = "lost: " + err.Error()
		} else {
			outcome = "saved as " + r.blobs.Path(id)
			r.saved = append(r.saved, id)
		}
	}
	r.addText(fmt.Sprintf("[%d bytes of %s, %s]", len(data), cmp.Or(mediaType, "binary data"), outcome))
}

func (r *resultBuilder) save(data []byte) (id string, err error) {
	id, w, err := r.blobs.Create()
	if err != nil {
		return "", err
	}
	_, err = w.Write(data)
	return id, errors.Join(err, w.Close())
}

// addStructured adds a result's structuredContent, unless a text block already says the
// same. The protocol advises servers to repeat it in such a block.
func (r *resultBuilder) addStructured(value any) {
	if value == nil || slices.ContainsFunc(r.parts, func(part string) bool { return repeats(part, value) }) {
		return
	}
	data, _ := api.Encode(value) // What was decoded from JSON always encodes.
	text := string(data)
	const minElided = 48 // The base64 of shorter data could turn up by chance.
	for _, binary := range r.binaries[:min(len(r.binaries), maxImages)] {
		if len(binary) > minElided {
			text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString(binary), "[as above]")
		}
	}
	r.addText(text)
}

// repeats reports whether a text is a value, as it is or as JSON. If the value is an object
// with one member, such as {"result": ...}, that member counts too.
func repeats(text string, value any) bool {
	forms := []any{value}
	if fields, _ := value.(map[string]any); len(fields) == 1 {
		for _, inner := range fields {
			forms = append(forms, inner)
		}
	}
	if slices.Contains(forms, any(text)) {
		return true
	}
	var parsed any
	if !json.Valid([]byte(text)) || json.Unmarshal(appendMarked(nil, text), &parsed) != nil {
		return false
	}
	parsed = restoreNumbers(parsed)
	return slices.ContainsFunc(forms, func(form any) bool { return reflect.DeepEqual(form, parsed) })
}

// describeResource returns a resource's URI and its details, on one line.
func describeResource(uri, name, mediaType, description string) string {
	details := slices.DeleteFunc([]string{name, mediaType, description}, func(s string) bool { return s == "" })
	if len(details) == 0 {
		return uri
	}
	words := strings.Fields(strings.Join(details, "; "))
	return uri + " (" + strings.Join(words, " ") + ")"
}
