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
)

const maxStored = 64 << 10

func (h *host) storagePath(scope string) string {
	dir := h.session.StateDir
	if scope == "workspace" {
		dir = h.session.ProjectDir
	}
	return filepath.Join(dir, "extensions", url.PathEscape(h.ID)+".json")
}

// snapshot returns the storage_snapshot message.
func (h *host) snapshot() (object, error) {
	message := object{"type": "storage_snapshot"}
	for _, scope := range []string{"session", "workspace"} {
		if !h.declares("extensions.storage." + scope) {
			continue
		}
		switch value, err := os.ReadFile(h.storagePath(scope)); {
		case errors.Is(err, fs.ErrNotExist):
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

// store replaces the value of a scope. An empty one is null.
func (h *host) store(scope, value string) error {
	if scope != "session" && scope != "workspace" {
		return fmt.Errorf("the scope of a storage_update must be session or workspace, not %.80q", scope)
	}
	if err := h.require("extensions.storage."+scope, "a storage_update"); err != nil {
		return err
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(cmp.Or(value, "null")))
	if compact.Len() > maxStored {
		return fmt.Errorf("it tried to store %d bytes for the %s, over the limit of 64 KiB; the old value is kept", compact.Len(), scope)
	}
	if err == nil {
		err = replace(h.storagePath(scope), compact.Bytes())
	}
	if err != nil {
		return fmt.Errorf("its %s storage cannot be written: %w", scope, err)
	}
	return nil
}

// replace needs no lock: of sessions that write at once, one wins whole.
func replace(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".*.tmp")
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}
