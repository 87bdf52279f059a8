package scripted

import (
	"errors"
	"strings"
)

// errBound has Anthropic's words, which clients go by.
var errBound = errors.New("messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation")

// sign returns the signature for thinking that follows the prompt, or errBound if thinking in the
// prompt is stale. A signature binds its block to all that came before it but thinking, and to the
// thinking block just before it. So the oldest blocks may be left out, but none between two others.
func (p prompt) sign() (string, error) {
	digest := ""
	previous := ""
	for _, block := range p {
		if block.signature == "" {
			digest = chain(digest, block.content)
			continue
		}
		boundPrevious, isBoundHere := strings.CutPrefix(block.signature, Signature+"."+digest+".")
		if !isBoundHere || (previous != "" && boundPrevious != previous) {
			return "", errBound
		}
		previous = digest
	}
	return Signature + "." + digest + "." + previous, nil
}
