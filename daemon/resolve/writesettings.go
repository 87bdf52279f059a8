package resolve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// WriteSetting changes one setting in the file of a layer, and says if that has no effect.
func (r *Resolver) WriteSetting(client session.ClientEnv, p api.SetParams) (api.Written, error) {
	path, err := r.layerFile(client, p)
	if err != nil {
		return api.Written{}, err
	}
	err = r.Files.UpdateUnder(client.Umask, path, func(text []byte) ([]byte, error) {
		if text == nil && len(p.Values) == 0 {
			return nil, nil
		}
		return config.Edit(path, text, p.Key, p.Values)
	})
	if err != nil {
		return api.Written{}, err
	}
	res, err := r.ResolveAt(client, cmp.Or(p.Cwd, client.Cwd, "/"))
	if err != nil {
		return api.Written{Path: path, Notes: []string{err.Error()}}, nil
	}
	written := api.Written{Path: path, Notes: res.Notes}
	if now, _ := res.Settings.Show(p.Key); len(now) == 1 && len(p.Values) > 0 && len(res.Notes) == 0 {
		if file, _, _ := strings.Cut(now[0].Source, ":"); resolvePath(file) != path {
			written.Notes = []string{fmt.Sprintf("Here %s is still %s, from %s.", now[0].Key, now[0].Value, now[0].Source)}
		}
	}
	return written, nil
}

// layerFile follows the user's links, as to a repository of dotfiles, but not a project's.
func (r *Resolver) layerFile(client session.ClientEnv, p api.SetParams) (string, error) {
	if cmp.Or(p.Layer, api.LayerUser) == api.LayerUser {
		path := filepath.Join(r.Places.Home, "config.yaml")
		xdgPath := filepath.Join(r.Places.Config, "config.yaml")
		if _, err := os.Stat(path); err != nil && client.Getenv("LUC_HOME") == "" {
			if _, err := os.Stat(xdgPath); err == nil {
				path = xdgPath
			}
		}
		return disk.Resolve("/", "", path)
	}
	s, err := Locate(client, p.Cwd)
	if p.Layer == api.LayerLocal {
		return localSettingsFile(s.Workspace), err
	}
	return filepath.Join(s.Workspace, ".luc", "config.yaml"), err
}

func localSettingsFile(workspace string) string {
	return filepath.Join(workspace, ".luc", "config.local.yaml")
}

type configInput struct {
	Key     string          `json:"key,omitempty" jsonschema:"Dotted; without it, all"`
	Value   json.RawMessage `json:"value,omitempty" jsonschema:"Sets it"`
	Setting string          `json:"setting" unlisted:"true"`
}

// configTool shows the model the settings. It changes only those that even a repository
// which nobody trusts may set.
func configTool(res *Resolved) tool.Tool {
	spec := api.ToolSpec{
		Name: "Config",
		Description: "Shows luc's settings, or changes one for this project from the next turn. " +
			"Nothing about permissions, providers, limits or programs can be changed.",
	}
	t := tool.New(spec, func(_ *tool.Env, in configInput) (tool.Call, error) {
		key := cmp.Or(in.Key, in.Setting)
		if in.Value == nil {
			return showSettingsCall(res, key), nil
		}
		return writeSettingCall(res, key, in.Value)
	})
	t.Deferred = true
	t.Audience = tool.MainSession
	return t
}

func showSettingsCall(res *Resolved, key string) tool.Call {
	return tool.Call{Run: func(context.Context, io.Writer) (tool.Result, error) {
		shown, err := res.Settings.Show(key)
		var lines []string
		for _, s := range shown {
			lines = append(lines, fmt.Sprintf("%s: %s (%s)", s.Key, s.Value, s.Source))
		}
		return tool.Result{Text: strings.Join(lines, "\n")}, err
	}}
}

func writeSettingCall(res *Resolved, key string, encoded json.RawMessage) (tool.Call, error) {
	if !config.Harmless(key) {
		return tool.Call{}, errors.New("only the user can change that, with `luc config set`; you can change " +
			strings.Join(config.HarmlessKeys(), ", "))
	}
	value := string(encoded)
	_ = json.Unmarshal(encoded, &value) // a number or a truth value stands as it is written
	if _, err := config.Edit("config.yaml", nil, key, []string{value}); err != nil {
		return tool.Call{}, err
	}
	home := res.Session.Home()
	run := func(context.Context, io.Writer) (tool.Result, error) {
		written, err := res.resolver.WriteSetting(res.Client, api.SetParams{
			Cwd:    home,
			Layer:  api.LayerLocal,
			Key:    key,
			Values: []string{value},
		})
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: strings.Join(append([]string{"Written to " + written.Path}, written.Notes...), "\n")}, nil
	}
	return tool.Call{Effects: tool.Effects{Writes: []string{localSettingsFile(home)}}, Run: run}, nil
}
