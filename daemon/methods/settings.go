package daemon

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/rpc/server"
)

// settingsMethods read and write the configuration.
type settingsMethods struct{ *caller }

func (m settingsMethods) show(_ *server.Call, p api.ShowParams) (shown api.Settings, err error) {
	t, err := m.termsAt(p.Cwd)
	if err != nil {
		return shown, err
	}
	shown.Notes = t.notes
	shown.Settings, err = t.Show(p.Key)
	for i, s := range shown.Settings {
		shown.Settings[i].Value = t.secrets.Redact(s.Value)
	}
	return shown, err
}

func (m settingsMethods) set(_ *server.Call, p api.SetParams) (written api.Written, err error) {
	if written.Path, err = m.layerFile(p); err != nil {
		return written, err
	}
	err = m.files.UpdateUnder(m.umask, written.Path, func(text []byte) ([]byte, error) {
		if text == nil && len(p.Values) == 0 {
			return nil, nil
		}
		return config.Edit(written.Path, text, p.Key, p.Values)
	})
	if err != nil {
		return written, err
	}
	t, err := m.termsAt(cmp.Or(p.Cwd, m.cwd, "/"))
	if err != nil {
		written.Notes = []string{err.Error()}
		return written, nil
	}
	written.Notes = t.notes
	if held, _ := t.Show(p.Key); len(held) == 1 && len(p.Values) > 0 && t.notes == nil {
		if file, _, _ := strings.Cut(held[0].Source, ":"); t.places.Resolve(file) != written.Path {
			written.Notes = []string{fmt.Sprintf("Here %s is still %s, from %s.", held[0].Key, held[0].Value, held[0].Source)}
		}
	}
	return written, nil
}

// layerFile follows the user's links, as to a repository of dotfiles, but not a project's.
func (m settingsMethods) layerFile(p api.SetParams) (string, error) {
	if cmp.Or(p.Layer, api.LayerUser) == api.LayerUser {
		home, xdg := filepath.Join(m.own.Home, "config.yaml"), filepath.Join(m.own.Config, "config.yaml")
		if _, err := os.Stat(home); err != nil && m.env["LUC_HOME"] == "" {
			if _, err := os.Stat(xdg); err == nil {
				home = xdg
			}
		}
		return disk.Resolve("/", "", home)
	}
	_, root, err := m.locate(p.Cwd)
	if p.Layer == api.LayerLocal {
		return filepath.Join(root, ".luc", "config.local.yaml"), err
	}
	return filepath.Join(root, ".luc", "config.yaml"), err
}
