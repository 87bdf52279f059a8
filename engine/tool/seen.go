package tool

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/luc-harness/luc/api"
)

// Seen is what the model knows of one file. The zero value is a file that it has never seen.
type Seen struct {
	// SHA256 names the version that the model last read or wrote.
	SHA256 string
	// Unseen lists the lines of that version that it has not been shown, in order.
	Unseen []api.LineRange
	// Pending means that some of this stems from a read in the model's current reply.
	// The model wrote the other calls of that reply without having the result.
	Pending bool
}

// After returns what the model knows once a call has reported a version of the file.
// The pages of one version add up. changed says that the call wrote that version.
func (s Seen) After(version api.FileVersion, changed bool) Seen {
	next := Seen{SHA256: version.SHA256, Unseen: version.Unseen, Pending: s.Pending}
	sameVersion := s.SHA256 == version.SHA256
	if sameVersion {
		next.Unseen = CommonLines(s.Unseen, version.Unseen)
	}
	learned := !sameVersion || !slices.Equal(s.Unseen, next.Unseen)
	if learned && !changed {
		next.Pending = true
	}
	return next
}

// CommonLines returns the lines that are in both of two ordered lists.
func CommonLines(a, b []api.LineRange) []api.LineRange {
	var common []api.LineRange
	for len(a) > 0 && len(b) > 0 {
		overlap := api.LineRange{First: max(a[0].First, b[0].First), Last: min(a[0].Last, b[0].Last)}
		if overlap.First <= overlap.Last {
			common = append(common, overlap)
		}
		if a[0].Last < b[0].Last {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return common
}

// Digest names a version of a file: the SHA-256 of its content, in hex. Tools
// record it, and a rewind compares files with it.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
