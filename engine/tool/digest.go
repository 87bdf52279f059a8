package tool

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest names a version of a file: the SHA-256 of its content, in hex. Tools
// record it, and a rewind compares files with it.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
