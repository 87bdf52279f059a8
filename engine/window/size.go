package window

import (
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// luc has no tokenizers. It counts bytes, and corrects that with what providers report.
const (
	// Prose takes about four bytes a token. Code, and most scripts but Latin, take three.
	looseBytes, denseBytes = 4, 3
	imageBytes             = 6000
	// frameBytes is what a message, a call or a tool costs besides its text.
	frameBytes = 48
)

// sizeEstimate keeps the size of a window, so that reading it costs nothing.
type sizeEstimate struct {
	fixedBytes, historyBytes int
	// reported is the provider's count for a request of reportedBytes, or 0.
	reported, reportedBytes int
}

func (g *sizeEstimate) bytes() int { return g.fixedBytes + g.historyBytes }

// Tokens returns the size of the next request. It errs on the large side, and
// takes no report on trust that is too small: some servers cut a prompt silently.
func (g *sizeEstimate) Tokens() int {
	return max(g.bytes()/looseBytes, g.reported+(g.bytes()-g.reportedBytes)/denseBytes)
}

// Truncated returns the provider's last count if that is the size of a small
// window and under half of what was sent, else 0.
func (g *sizeEstimate) Truncated() int {
	if g.reported >= 1000 && g.reported < g.reportedBytes/looseBytes/2 {
		return g.reported
	}
	return 0
}

func (g *sizeEstimate) calibrate(u api.Usage) {
	if input := int(u.PromptTokens()); input > 0 && !u.Estimated {
		g.reported = input
		g.reportedBytes = g.bytes()
	}
}

// tokensIn returns the share of Tokens that falls to so many of the window's bytes.
func (g *sizeEstimate) tokensIn(bytes int) int { return bytes * g.Tokens() / max(g.bytes(), 1) }

// Estimate stands in for the usage that a provider did not report.
func Estimate(request model.Request, replyBytes int) api.Usage {
	return api.Usage{
		InputTokens:  int64(RequestBytes(request) / looseBytes),
		OutputTokens: int64(replyBytes+looseBytes-1) / looseBytes,
		Estimated:    true,
	}
}

// RequestBytes returns about how large a request is.
func RequestBytes(request model.Request) int {
	size := ContextBytes(api.ContextSet{System: request.System, Tools: request.Tools})
	for _, m := range request.Messages {
		size += messageBytes(m)
	}
	return size
}

// ContextBytes returns the size of a system prompt and its tools.
func ContextBytes(c api.ContextSet) int {
	n := len(c.System)
	for _, spec := range c.Tools {
		n += toolBytes(spec)
	}
	return n
}

func toolBytes(spec api.ToolSpec) int {
	return frameBytes + len(spec.Name) + len(spec.Description) + len(spec.InputSchema)
}

func messageBytes(m *model.Message) int {
	return frameBytes + len(m.Text) + imageBytes*len(m.Images) + BlockBytes(m.Blocks)
}

// BlockBytes returns the size of a reply.
func BlockBytes(blocks []model.Block) (n int) {
	for _, block := range blocks {
		// A signature or an encrypted block stands for less text than it takes.
		n += len(block.Text) + len(block.Native)/3
		if block.Type == api.BlockToolCall {
			n += frameBytes + len(block.Call.Name) + len(block.Call.Arguments)
		}
	}
	return n
}
