package model

import (
	"slices"

	"github.com/luc-harness/luc/api"
)

// Role says who a message is from.
type Role int

// An Assistant message with n calls is followed by exactly n ToolResult
// messages, in call order. Any other order can occur, such as two User
// messages in a row or an Assistant message without blocks.
const (
	User Role = iota
	Assistant
	ToolResult
)

// Message is one item of history. It does not change once it is in a Request,
// and only one request uses it at a time.
type Message struct {
	Role Role

	// Text and Images belong to User and ToolResult messages.
	Text   string
	Images []Image

	// Blocks and Source ("provider/model") belong to Assistant messages.
	Blocks []Block
	Source string
	// Stale says that something before this Assistant message has changed since it was
	// written. A wire leaves out whatever its provider binds to the earlier conversation,
	// such as signed thinking.
	Stale bool

	// CallID, Tool and Failed belong to ToolResult messages.
	CallID string
	Tool   string
	Failed bool

	encoding string `snapshot:"-"`
	encoded  []byte `snapshot:"-"`
}

// Encoded returns the message in a provider's format, calling encode only if
// the last call had another key. The key names everything besides the message
// that the bytes depend on. The caller must not change them.
func (m *Message) Encoded(key string, encode func(*Message) []byte) []byte {
	if m.encoding != key {
		m.encoding, m.encoded = key, encode(m)
	}
	return m.encoded
}

// Signed reports whether the message has data that its provider is sent back.
func (m *Message) Signed() bool {
	return m.Source != "" && slices.ContainsFunc(m.Blocks, func(b Block) bool { return b.Native != "" })
}

// WithoutImages returns the message with words in the place of its images.
func (m *Message) WithoutImages() *Message {
	if len(m.Images) == 0 {
		return m
	}
	return &Message{Role: m.Role, Text: m.Text + "\n" + MissingImage, CallID: m.CallID, Tool: m.Tool, Failed: m.Failed}
}

// Image is a picture that fits every provider's limits. If Load fails, the
// provider sends MissingImage as text in its place.
type Image struct {
	MediaType string
	// Blob is where Load reads it from, if it is stored.
	Blob string
	Load func() ([]byte, error)
}

// MissingImage stands in for an image that cannot be sent.
const MissingImage = "[An image was here. It could not be sent to this model.]"

// Block is one part of a reply.
type Block struct {
	Type api.BlockType
	// Text belongs to text and thinking blocks.
	Text string
	// Call belongs to tool_call blocks.
	Call Call
	// Native is JSON that only the adapter understands and gets back byte for
	// byte: a signature, or the whole of an opaque block.
	Native string
}

// Call is a request to run a tool.
//
// In a Reply it is as the model sent it: the id may be empty or used before,
// and the arguments may be empty or cut off. In a Request the id is unique in
// the session, though it may hold any characters, the name matches
// [A-Za-z0-9_-]{1,64}, and the arguments are a compact JSON object.
type Call struct {
	ID        string
	Name      string
	Arguments string
}
