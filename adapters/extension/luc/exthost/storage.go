package exthost

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// maxStored bounds the JSON value that a host keeps in one scope: its session or its workspace.
const maxStored = 64 << 10

func (h *host) storagePath(scope string) string {
	dir := h.session.StateDir
	if scope == "workspace" {
		dir = h.session.ProjectDir
	}
	return filepath.Join(dir, "extensions", url.PathEscape(h.manifest.ID)+".json")
}

// storageSnapshot returns the message that gives a starting program its stored values.
func (h *host) storageSnapshot() (object, error) {
	message := object{"type": "storage_snapshot"}
	for _, scope := range []string{"session", "workspace"} {
		if !h.manifest.declares("extensions.storage." + scope) {
			continue
		}
		value, err := os.ReadFile(h.storagePath(scope))
		switch {
		case errors.Is(err, fs.ErrNotExist): // Nothing is stored yet.
		case err != nil:
			return nil, fmt.Errorf("its %s storage cannot be read: %w", scope, err)
		case !json.Valid(value):
			return nil, fmt.Errorf("its %s storage is not valid JSON; correct or delete %s", scope, h.storagePath(scope))
		case string(value) != "null":
			message[scope] = json.RawMessage(value)
		}
	}
	return message, nil
}

// store replaces the value of a scope. An empty value is stored as null. It needs no lock:
// when sessions write at once, the value of one of them is kept whole.
func (h *host) store(scope, value string) error {
	if scope != "session" && scope != "workspace" {
		return fmt.Errorf("the scope of a storage_update must be session or workspace, not %.80q", scope)
	}
	if err := h.manifest.require("extensions.storage."+scope, "a storage_update"); err != nil {
		return err
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(cmp.Or(value, "null")))
	if compact.Len() > maxStored {
		return fmt.Errorf("it tried to store %d bytes for the %s, over the limit of 64 KiB; the old value is kept", compact.Len(), scope)
	}
	if err == nil {
		err = writeStorage(h.storagePath(scope), compact.Bytes())
	}
	if err != nil {
		return fmt.Errorf("its %s storage cannot be written: %w", scope, err)
	}
	return nil
}

func writeStorage(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.Replace(path, content, 0o600)
}
