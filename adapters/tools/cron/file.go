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
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
)

const (
	// format is the version of the file's layout.
	format = 1
	// maxRuns is how many past runs a schedule remembers.
	maxRuns = 10
)

// table is the content of the schedules file.
type table struct {
	Format    int      `json:"format"`
	Schedules []*entry `json:"schedules"`
}

// entry is a stored schedule with its recent runs.
type entry struct {
	api.ScheduleSpec
	// Since is the moment up to which the schedule's runs have been dealt with.
	Since time.Time `json:"since"`
	// Spent is set on a schedule that runs only once, just before that run starts.
	Spent bool `json:"spent,omitempty"`
	// LastSession is the session of the last run that started. It has a field of its own
	// because skipped runs may push that run out of Runs.
	LastSession string `json:"last_session,omitempty"`
	// Starting is the time of the run that is being started. If the daemon dies or stops
	// meanwhile, the next daemon finishes the start.
	Starting time.Time `json:"starting,omitzero"`
	// Runs has the newest run first.
	Runs []api.Run `json:"runs,omitempty"`

	timing timing
}

// next returns when the schedule is due, or the zero time for never.
func (e *entry) next() time.Time {
	if e.Spent {
		return time.Time{}
	}
	return e.timing.next(e.Since)
}

func (e *entry) addRun(run api.Run) {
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

// decode parses the schedules file, where nil data means that there is no file. It
// refuses an unknown field, because that field may be a limit that a run must not lose.
func decode(data []byte) (*table, error) {
	t := &table{Format: format}
	if data == nil {
		return t, nil
	}
	data = text.StripBOM(data) // A person may have edited the file.
	var header struct{ Format int }
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, err
	}
	if header.Format > format {
		return nil, fmt.Errorf("a newer luc wrote it, in format %d", header.Format)
	}
	if header.Format != format {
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
		timing, err := validate(e.ScheduleSpec)
		if err != nil {
			return nil, fmt.Errorf("schedule %d: %w", i+1, err)
		}
		e.timing = timing
		names[e.Name] = true
	}
	return t, nil
}

// encode returns the content of the file. Without schedules it returns nil, which removes the file.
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

// update reads the table, lets change edit it, and returns it once it is on disk. A
// table that change leaves alone is not written.
func (f file) update(change func(*table) error) (*table, error) {
	path, err := disk.Resolve("", "", f.path)
	if err != nil {
		return nil, err
	}
	var updated *table
	changed := false
	err = f.files.UpdateUnder(0o077, path, func(current []byte) ([]byte, error) {
		t, err := decode(current)
		if err != nil {
			return nil, api.Errorf(api.CodeBadConfig, "%s cannot be read, so no schedule runs; repair it or move it away, "+
				"then run `luc cron list`. The cause: %v", f.path, err)
		}
		before, err := t.encode()
		if err != nil {
			return nil, err
		}
		if err := change(t); err != nil {
			return nil, err
		}
		after, err := t.encode()
		if err != nil {
			return nil, err
		}
		updated = t
		changed = !disk.Same(before, after)
		if !changed {
			return current, nil
		}
		return after, nil
	})
	if err != nil {
		return nil, err
	}
	if changed {
		syncDir(filepath.Dir(path))
	}
	return updated, nil
}

// syncDir makes a rename outlast a power cut, on the file systems that can.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
