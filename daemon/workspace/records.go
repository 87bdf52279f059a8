// Package workspace finds a workspace's assets in every layer, and keeps what the user
// has accepted and remembered for each repository. That record lives in the state folder,
// out of the repository's reach.
package workspace

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/api"
)

// version is the format of a record's file.
const version = 1

// Record is one repository's file. Its worktrees share it; a repository inside
// it has its own.
type Record struct {
	Version    int    `json:"version"`
	Repository string `json:"repository"`
	// Accepted is every item that the user has ever accepted, so that going back
	// to another branch asks nothing. Last is those of the last time.
	Accepted []string `json:"accepted,omitempty"`
	Last     []string `json:"last,omitempty"`
	Allow    []string `json:"allow,omitempty"`
	Deny     []string `json:"deny,omitempty"`

	// Path is where the record is kept.
	Path string `json:"-"`
}

// Records is the folder of records. It is safe for concurrent use.
type Records struct {
	Dir   string
	Files *disk.Files
}

// Identity returns what all worktrees of the repository at dir share, else dir.
func Identity(dir string) string {
	if repo, found := git.Find(dir); found {
		return repo.Identity()
	}
	return dir
}

func (rs Records) emptyRecord(dir string) Record {
	dir = Identity(dir)
	return Record{Version: version, Repository: dir, Path: filepath.Join(rs.Dir, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(dir))))}
}

// Get returns the record of the repository that holds a workspace.
func (rs Records) Get(workspace string) (Record, error) {
	r := rs.emptyRecord(workspace)
	text, err := disk.Load(r.Path)
	if err == nil {
		err = r.decode(text)
	}
	return r, err
}

// Change rewrites a record, whole or not at all.
func (rs Records) Change(workspace string, change func(*Record)) error {
	r := rs.emptyRecord(workspace)
	return rs.Files.Update(r.Path, func(text []byte) ([]byte, error) {
		if err := r.decode(text); err != nil {
			return nil, err
		}
		change(&r)
		return json.MarshalIndent(r, "", "  ")
	})
}

// Forget removes a record, even one that cannot be read.
func (rs Records) Forget(workspace string) error {
	return rs.Files.Update(rs.emptyRecord(workspace).Path, func([]byte) ([]byte, error) { return nil, nil })
}

func (r *Record) decode(text []byte) error {
	if text == nil {
		return nil
	}
	if err := json.Unmarshal(text, r); err != nil || r.Version != version {
		return api.Errorf(api.CodeBadConfig, "%s is damaged or from a newer luc; upgrade luc, or start afresh with `luc trust --revoke`",
			r.Path)
	}
	return nil
}

// Pending returns the items that the user has not accepted.
func (r *Record) Pending(items []string) []string { return without(items, r.Accepted) }

// Accept notes that the user has accepted the items.
func (r *Record) Accept(items []string) {
	r.Accepted = append(r.Accepted, r.Pending(items)...)
	r.Last = items
}

// Remember adds the rules of an approval.
func (r *Record) Remember(decision api.Decision, rules []string) {
	list := &r.Allow
	if decision == api.Deny {
		list = &r.Deny
	}
	*list = append(*list, without(rules, *list)...)
}

// Describe holds the workspace's items against the record.
func (r *Record) Describe(workspace string, items []string) api.Trust {
	pending := r.Pending(items)
	t := api.Trust{
		Workspace: workspace, Trusted: len(pending) == 0, Version: fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", items))),
		Pending: pending, Accepted: without(items, pending), Gone: without(r.Last, items), Remembered: []string{},
	}
	for _, rule := range r.Allow {
		t.Remembered = append(t.Remembered, "allow "+rule)
	}
	for _, rule := range r.Deny {
		t.Remembered = append(t.Remembered, "deny "+rule)
	}
	return t
}

// GitItems returns the programs that git would run for the repository at dir.
func GitItems(dir string) (items []string) {
	if repo, found := git.Find(dir); found {
		for _, program := range repo.Programs() {
			items = append(items, "git config: "+program)
		}
	}
	return items
}

func without(items, others []string) []string {
	known := make(map[string]bool, len(others))
	for _, other := range others {
		known[other] = true
	}
	return slices.DeleteFunc(append([]string{}, items...), func(item string) bool { return known[item] })
}
