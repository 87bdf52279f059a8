package workspace

import "github.com/luc-harness/luc/api"

// Difference is how the files of a work tree differ from a commit, whether that is committed since,
// staged or neither. It includes what is in submodules.
type Difference struct {
	// Before has each file or link that differs, with its state in the commit, as a checkout would
	// write it. That content is kept. An untracked file has the zero state.
	Before map[string]api.FileState
	// IgnoredFiles are the ignored files outside IgnoredFolders.
	IgnoredFiles, IgnoredFolders []string
	// Uncovered has what no file state can express, such as a nested repository, or a submodule
	// that was added or removed.
	Uncovered []api.Uncovered
	// Head is the commit that the work tree is at.
	Head string
}
