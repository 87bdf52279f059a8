package importer

import (
	"os"
	"path/filepath"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// folder is what the sessions of one directory have in common.
type folder struct {
	settings api.SessionCreated
	secrets  tool.Secrets
}

// inWorkspace returns the sessions that luc would list under the request's workspace.
func inWorkspace(req Request) ([]*candidate, error) {
	var all []*candidate
	folders := map[string]*folder{} // nil for that of another workspace
	for _, s := range req.Found {
		f, known := folders[s.Cwd]
		if !known {
			var err error
			f, err = prepareFolder(req, s.Cwd)
			if err != nil {
				return nil, err
			}
			folders[s.Cwd] = f
		}
		if f != nil {
			all = append(all, &candidate{Session: s, folder: f})
		}
	}
	return all, nil
}

// prepareFolder returns nil for a directory of another workspace. For one that is gone from
// a repository, the nearest directory above it stands in.
func prepareFolder(req Request, dir string) (*folder, error) {
	if !filepath.IsAbs(dir) {
		return nil, nil
	}
	dir = filepath.Clean(dir)
	place, err := req.Locate(dir)
	if err != nil && isRepository(req.Workspace) {
		for err != nil && dir != req.Workspace && tool.Within(dir, req.Workspace) {
			dir = filepath.Dir(dir)
			place, err = req.Locate(dir)
		}
	}
	isHere := err == nil && place.Workspace == req.Workspace
	if !isHere {
		return nil, nil
	}
	settings, secrets, err := req.Prepare(place.Cwd)
	return &folder{settings, secrets}, err
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
