package tool

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
)

// minSecret keeps placeholder keys such as "ollama" from being cut out of
// ordinary text.
const minSecret = 12

// Redacted stands in the place of a secret.
const Redacted = "[redacted]"

// Secrets are values that must reach neither the log nor the model.
type Secrets [][]byte

// NewSecrets returns the values that are long enough to be credentials.
func NewSecrets(values ...string) Secrets { return Secrets(nil).With(values...) }

// With returns s and those values that are long enough to be credentials.
func (s Secrets) With(values ...string) Secrets {
	s = slices.Clone(s)
	for _, value := range values {
		if len(value) >= minSecret && !slices.ContainsFunc(s, func(known []byte) bool { return string(known) == value }) {
			s = append(s, []byte(value))
		}
	}
	slices.SortFunc(s, func(a, b []byte) int { return cmp.Compare(len(b), len(a)) }) // one may hold another
	return s
}

// Redact replaces every secret in text.
func (s Secrets) Redact(text string) string {
	if len(s) == 0 {
		return text
	}
	return string(s.redact([]byte(text)))
}

// Erased reports whether changing a file would put the mark that the model was
// shown in the place of a secret.
func (s Secrets) Erased(before, after []byte) bool {
	mark := []byte(Redacted)
	return bytes.Count(after, mark) > bytes.Count(before, mark) &&
		slices.ContainsFunc(s, func(secret []byte) bool { return bytes.Count(after, secret) < bytes.Count(before, secret) })
}

func (s Secrets) redact(text []byte) []byte {
	for _, secret := range s {
		if bytes.Contains(text, secret) {
			text = bytes.ReplaceAll(text, secret, []byte(Redacted))
		}
	}
	return text
}

// redactor removes secrets from text that arrives in pieces. Each secret is a
// stage that holds back what could be its start; a last one holds back half a rune.
type redactor struct{ held [][]byte }

// next returns the text that is now safe: at the end, all of it.
func (r *redactor) next(s Secrets, text []byte, end bool) []byte {
	if r.held == nil {
		r.held = make([][]byte, len(s)+1)
	}
	for i, held := range r.held {
		if len(held) > 0 {
			text = slices.Concat(held, text)
		}
		safe := wholeRunes(text)
		if i < len(s) {
			text = s[i : i+1].redact(text)
			safe = text[:len(text)-unfinished(text, s[i])]
		}
		if !end {
			r.held[i], text = bytes.Clone(text[len(safe):]), safe
		}
	}
	return text
}

// unfinished returns how many bytes at the end of text could begin the secret.
func unfinished(text, secret []byte) int {
	n := min(len(secret)-1, len(text))
	for !bytes.HasSuffix(text, secret[:n]) {
		n--
	}
	return n
}

// Guard returns blobs into which no secret can be written.
func (s Secrets) Guard(blobs Blobs) Blobs { return guardedBlobs{blobs, s} }

type guardedBlobs struct {
	Blobs
	secrets Secrets
}

func (g guardedBlobs) Create() (string, io.WriteCloser, error) {
	id, w, err := g.Blobs.Create()
	if err != nil {
		return "", nil, err
	}
	return id, &guardedBlob{WriteCloser: w, secrets: g.secrets}, nil
}

type guardedBlob struct {
	io.WriteCloser
	secrets  Secrets
	redactor redactor
}

func (b *guardedBlob) Write(p []byte) (int, error) {
	if _, err := b.WriteCloser.Write(b.redactor.next(b.secrets, p, false)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (b *guardedBlob) Close() error {
	_, err := b.WriteCloser.Write(b.redactor.next(b.secrets, nil, true))
	return errors.Join(err, b.WriteCloser.Close())
}
