package install

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
)

// record is an entry of installed.json. A repository may have written it, so no
// path in it is ever opened.
type record struct {
	Module      string `json:"module" yaml:"module"`
	Version     string `json:"version" yaml:"version"`
	Scope       string `json:"scope" yaml:"scope"`
	SourceType  string `json:"source_type" yaml:"source_type"`
	Source      string `json:"source" yaml:"source"`
	Revision    string `json:"source_revision,omitempty" yaml:"source_revision"`
	InstalledAt string `json:"installed_at" yaml:"installed_at"`
	Dir         string `json:"package_dir" yaml:"package_dir"`
	Digest      string `json:"manifest_digest" yaml:"manifest_digest"`
}

type ledger struct {
	Packages []record `json:"packages" yaml:"packages"`
}

func (r record) folder() string { return folderPrefix(r.Module) + r.Version }

func (sh shelf) ledger() string { return filepath.Join(sh.dir, "installed.json") }

func (sh shelf) records() ([]record, error) {
	data, err := disk.Load(sh.ledger())
	if err != nil {
		return nil, err
	}
	return parseRecords(sh.ledger(), data)
}

func parseRecords(path string, data []byte) ([]record, error) {
	var l ledger
	if _, err := configfile.Read(path, data, &l); err != nil {
		return nil, invalid("%v; mend or delete the file, which only says where the packages came from", err)
	}
	return l.Packages, nil
}

func encodeRecords(records []record) ([]byte, error) {
	slices.SortStableFunc(records, func(a, b record) int { return strings.Compare(a.Module, b.Module) })
	data, err := json.MarshalIndent(ledger{append([]record{}, records...)}, "", "  ")
	return append(data, '\n'), err
}

func without(records []record, module string) []record {
	return slices.DeleteFunc(records, func(r record) bool { return strings.EqualFold(r.Module, module) })
}
