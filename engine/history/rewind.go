package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Rewind takes the conversation back to an event and, if asked, the files that
// tools have changed since. It changes nothing if that would lose anyone else's
// change to one of them.
func (s *Session) Rewind(toSeq uint64, files bool) error {
	var changes []fileChange
	began := false
	err := s.change(func() error {
		if s.state.turn != nil || s.rewinding {
			return s.busy("rewind it")
		}
		if toSeq > s.state.summary.LastSeq {
			return pastTheEnd(toSeq, s.state.summary)
		}
		if files {
			changes = slices.Clip(s.state.changes)
		}
		s.rewinding = true
		began = true
		return nil
	})
	if began {
		defer s.endRewind()
	}
	if err != nil {
		return err
	}
	restores, err := s.planRestores(changes, toSeq)
	if err != nil {
		return err
	}
	rewound := api.SessionRewound{ToSeq: toSeq}
	for _, r := range restores {
		rewound.Restored = append(rewound.Restored, r.FileChange)
	}
	err = s.change(func() error {
		s.record("", rewound, api.Note{Text: rewindNote(files, len(restores))})
		if err := s.last.wait(); err != nil {
			return err
		}
		err := s.load() // the conversation is derived anew
		if err != nil {
			s.state = nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.restoreFiles(restores)
}

// endRewind lets the prompts run that have come meanwhile.
func (s *Session) endRewind() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rewinding = false
	s.advance()
}

func rewindNote(files bool, restored int) string {
	if !files {
		return "The conversation was rewound. Files were left as they are."
	}
	return fmt.Sprintf("The conversation was rewound. Files that Write and Edit had changed were restored: %d. What commands changed is not restored.", restored)
}

// restore is a change that puts a file back, with the blob to put there.
type restore struct {
	api.FileChange
	from string
}

func (s *Session) planRestores(changes []fileChange, toSeq uint64) (restores []restore, err error) {
	byPath := map[string][]api.FileChange{}
	for _, change := range changes {
		if change.seq > toSeq {
			byPath[change.Path] = append(byPath[change.Path], change.FileChange)
		}
	}
	var conflicts []string
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		err := s.registry.files.Update(path, func(current []byte) ([]byte, error) {
			target, from, ok := undo(Digest(current), byPath[path])
			if !ok {
				conflicts = append(conflicts, path)
			}
			if !ok || target == Digest(current) {
				return current, nil
			}
			if _, err := s.oldContent(from, target); err != nil {
				return nil, err
			}
			change, err := SaveFile(s.registry.blobs, path, current, target)
			restores = append(restores, restore{change, from})
			return current, err
		})
		if err != nil {
			return nil, fmt.Errorf("cannot restore %s, so nothing was rewound: %w", path, err)
		}
	}
	if len(conflicts) > 0 {
		return nil, api.Errorf(api.CodeInvalidParams, "nothing was rewound: restoring would lose changes that Write and Edit did not make, in %s; undo those, or rewind without files",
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
			digest, blob = change.Before, change.Blob
		case change.Before: // the write never happened, or is undone already
		default:
			return "", "", false
		}
	}
	return digest, blob, true
}

func (s *Session) oldContent(blob, digest string) ([]byte, error) {
	if digest == "" {
		return nil, nil
	}
	content, err := readBlob(s.registry.blobs, blob)
	if err == nil && Digest(content) != digest {
		err = fmt.Errorf("its saved copy, blob %s, is damaged", blob)
	}
	return content, err
}

func (s *Session) restoreFiles(restores []restore) error {
	for _, r := range restores {
		err := s.registry.files.Update(r.Path, func(current []byte) ([]byte, error) {
			if Digest(current) != r.Before {
				return nil, fmt.Errorf("it changed during the rewind")
			}
			return s.oldContent(r.from, r.After)
		})
		if err != nil {
			return fmt.Errorf("the conversation was rewound, but %s was not restored: %w; rewind again to finish", r.Path, err)
		}
	}
	return nil
}

// SaveFile keeps what a file holds (nil: there is none) before it is changed to
// content with the digest after.
func SaveFile(blobs Blobs, path string, before []byte, after string) (change api.FileChange, err error) {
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
