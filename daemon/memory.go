package daemon

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/memory"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/rpc/server"
)

func (m contextMethods) folder(cwd string) (memory.Folder, error) {
	_, root, err := m.locate(cwd)
	return memory.Folder{Dir: m.memoryDir(workspace.Identity(root)), Files: m.files}, err
}

// memoryDir is named after the repository, so that its worktrees share it.
func (s *services) memoryDir(repository string) string {
	name := filepath.Base(strings.TrimSuffix(repository, "/.git"))
	return filepath.Join(s.own.State, "memory", fmt.Sprintf("%.60s-%.6x", strings.Trim(name, "./"), sha256.Sum256([]byte(repository))))
}

func (m contextMethods) memory(_ *server.Call, p api.MemoryParams) (api.Memory, error) {
	folder, err := m.folder(p.Cwd)
	return api.Memory{Dir: folder.Dir, Entries: folder.Entries()}, err
}

func (m contextMethods) forget(_ *server.Call, p api.MemoryRef) (api.Empty, error) {
	folder, err := m.folder(p.Cwd)
	if err == nil {
		err = folder.Delete(p.Name)
	}
	return api.Empty{}, err
}
