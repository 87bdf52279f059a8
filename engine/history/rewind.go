package history

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Files is the way to the user's files.
type Files interface {
	// Update replaces a file with what change returns; nil is no file.
	// It follows no link.
	Update(path string, change func(current []byte) ([]byte, error)) error
}

// Rewinder takes sessions back.
type Rewinder struct {
	Files Files
	Blobs session.Blobs
}

// Rewind takes the conversation back to an event and, if asked, the files that
// tools have changed since. It changes nothing if that would lose anyone else's
// change to one of those files.
func (w Rewinder) Rewind(s *session.Session, toSeq uint64, files bool) error {
	changes, end, err := s.BeginRewind(toSeq)
	if err != nil {
		return err
	}
	defer end()
	if !files {
		changes = nil
	}
	restores, err := w.planRestores(changes)
	if err != nil {
		return err
	}
	rewound := api.SessionRewound{ToSeq: toSeq}
	for _, r := range restores {
		rewound.Restored = append(rewound.Restored, r.FileChange)
	}
	if err := s.RecordRewind(rewound, api.Note{Text: rewindNote(files, len(restores))}); err != nil {
		return err
	}
	return w.restoreFiles(restores)
}

func rewindNote(files bool, restored int) string {
	if !files {
		return "The conversation was rewound. Files were left as they are."
	}
	return fmt.Sprintf("The conversation was rewound. Files that Write and Edit had changed were restored: %d. "+
		"What commands changed is not restored.", restored)
}

// restore is a change that puts a file back, with the blob to put there.
type restore struct {
	api.FileChange
	from string
}

func (w Rewinder) planRestores(changes []api.FileChange) (restores []restore, err error) {
	byPath := map[string][]api.FileChange{}
	for _, change := range changes {
		byPath[change.Path] = append(byPath[change.Path], change)
	}
	var conflicts []string
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		err := w.Files.Update(path, func(current []byte) ([]byte, error) {
			target, from, ok := undo(Digest(current), byPath[path])
			if !ok {
				conflicts = append(conflicts, path)
			}
			if !ok || target == Digest(current) {
				return current, nil
			}
			if _, err := w.oldContent(from, target); err != nil {
				return nil, err
			}
			change, err := SaveFile(w.Blobs, path, current, target)
			restores = append(restores, restore{change, from})
			return current, err
		})
		if err != nil {
			return nil, fmt.Errorf("cannot restore %s, so nothing was rewound: %w", path, err)
		}
	}
	if len(conflicts) > 0 {
		return nil, api.Errorf(api.CodeInvalidParams,
			"nothing was rewound: restoring would lose changes that Write and Edit did not make, in %s; undo those, or rewind without files",
			strings.Join(conflicts, ", "))
	}
	return restores, nil
}

// undo follows a file's changes backwards from its current content. It fails
// where the content is neither what a change left nor what it found.
func undo(digest string, changes []api.FileChange) (target, blob string, ok bool) {
	for _, change := range slices.Backward(changes) {
		switch digest {
		case change.After:
			digest = change.Before
			blob = change.Blob
		case change.Before: // the write never happened, or is undone already
		default:
			return "", "", false
		}
	}
	return digest, blob, true
}

func (w Rewinder) oldContent(blob, digest string) ([]byte, error) {
	if digest == "" {
		return nil, nil
	}
	content, err := session.ReadBlob(w.Blobs, blob)
	if err == nil && Digest(content) != digest {
		err = fmt.Errorf("its saved copy, blob %s, is damaged", blob)
	}
	return content, err
}

func (w Rewinder) restoreFiles(restores []restore) error {
	for _, r := range restores {
		err := w.Files.Update(r.Path, func(current []byte) ([]byte, error) {
			if Digest(current) != r.Before {
				return nil, fmt.Errorf("it changed during the rewind")
			}
			return w.oldContent(r.from, r.After)
		})
		if err != nil {
			return fmt.Errorf("the conversation was rewound, but %s was not restored: %w; rewind again to finish", r.Path, err)
		}
	}
	return nil
}

// SaveFile keeps what a file holds (nil: there is none) before it is changed to
// content with the digest after.
func SaveFile(blobs session.Blobs, path string, before []byte, after string) (change api.FileChange, err error) {
	change = api.FileChange{Path: path, Before: Digest(before), After: after}
	if before != nil {
		change.Blob, err = blobs.PutSealed(before)
	}
	return change, err
}

// Digest returns the SHA-256 of a file's content in hex, or "" for no file.
func Digest(content []byte) string {
	if content == nil {
		return ""
	}
	return tool.Digest(content)
}
