package cron

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

const (
	format  = 1
	maxRuns = 10
)

// table is the content of the file.
type table struct {
	Format    int      `json:"format"`
	Schedules []*entry `json:"schedules"`
}

type entry struct {
	api.ScheduleSpec
	// Since is the moment up to which its runs are dealt with.
	Since time.Time `json:"since"`
	// Spent marks one that was to run once, from just before that run.
	Spent bool `json:"spent,omitempty"`
	// LastSession is kept apart because skipped runs may push it out of Runs.
	LastSession string `json:"last_session,omitempty"`
	// Starting is the time of the run that is being started. If the daemon dies or stops
	// meanwhile, the next one finishes the start.
	Starting time.Time `json:"starting,omitzero"`
	// Runs has the newest first. One without a session or a reason is being started,
	// or was when a daemon died.
	Runs []api.Run `json:"runs,omitempty"`

	timing timing
}

// next returns when it is due, or the zero time for never.
func (e *entry) next() time.Time {
	if e.Spent {
		return time.Time{}
	}
	return e.timing.next(e.Since)
}

func (e *entry) record(run api.Run) {
	e.Runs = append([]api.Run{run}, e.Runs[:min(len(e.Runs), maxRuns-1)]...)
}

func (t *table) find(name string) (*entry, error) {
	if i := slices.IndexFunc(t.Schedules, func(e *entry) bool { return e.Name == name }); i >= 0 {
		return t.Schedules[i], nil
	}
	return nil, api.Errorf(api.CodeNotFound, "there is no schedule %.80q; `luc cron list` shows them", name)
}

func (t *table) remove(e *entry) {
	t.Schedules = slices.DeleteFunc(t.Schedules, func(other *entry) bool { return other == e })
}

// decode takes nil for no file. It refuses a field that it does not know, which may
// be a limit that a run must not lose.
func decode(data []byte) (*table, error) {
	t := &table{Format: format}
	if data == nil {
		return t, nil
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var header struct{ Format int }
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, err
	}
	if header.Format > format {
		return nil, fmt.Errorf("a newer luc wrote it, in format %d", header.Format)
	} else if header.Format != format {
		return nil, errors.New("it names no format")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(t); err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for i, e := range t.Schedules {
		if e == nil || e.Since.IsZero() || names[e.Name] {
			return nil, fmt.Errorf(`schedule %d has no "since", or the name of another`, i+1)
		}
		var err error
		if e.timing, err = check(e.ScheduleSpec); err != nil {
			return nil, fmt.Errorf("schedule %d: %w", i+1, err)
		}
		names[e.Name] = true
	}
	return t, nil
}

// encode returns nil, for no file, if there is no schedule.
func (t *table) encode() ([]byte, error) {
	if len(t.Schedules) == 0 {
		return nil, nil
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(t)
	return out.Bytes(), err
}

// file is the only place where schedules are kept, so a repair or an edit by hand
// needs no restart.
type file struct {
	path  string
	files *disk.Files
}

// update returns the table once what change made of it is on disk. A table that it
// leaves alone is not written.
func (f file) update(change func(*table) error) (t *table, err error) {
	path, err := disk.Resolve("", "", f.path)
	if err != nil {
		return nil, err
	}
	changed := false
	err = f.files.UpdateUnder(0o077, path, func(current []byte) ([]byte, error) {
		if t, err = decode(current); err != nil {
			return nil, api.Errorf(api.CodeBadConfig, "%s cannot be read, so no schedule runs; repair it or move it away, then run `luc cron list`. The cause: %v", f.path, err)
		}
		before, err := t.encode()
		if err == nil {
			err = change(t)
		}
		if err != nil {
			return nil, err
		}
		after, err := t.encode()
		if changed = !disk.Same(before, after); !changed {
			return current, err
		}
		return after, err
	})
	if err == nil && changed {
		syncDir(filepath.Dir(path))
	}
	return t, err
}

// syncDir makes a rename outlast a power cut, on the file systems that can.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
