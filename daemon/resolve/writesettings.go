package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/tool"
)

// configTool shows settings, and changes only those that even a repository which
// nobody trusts may set.
func (at *attendant) configTool() tool.Tool {
	type input struct {
		Key     string          `json:"key"`
		Setting string          `json:"setting"`
		Value   json.RawMessage `json:"value"`
	}
	t := tool.New(api.ToolSpec{
		Name: "Config", InputSchema: json.RawMessage(`{"type":"object","properties":{"key":{"type":"string","description":"Dotted; without it, all"},"value":{"description":"Sets it"}}}`),
		Description: "Shows luc's settings, or changes one for this project from the next turn. Nothing about permissions, providers, limits or programs can be changed.",
	}, func(_ *tool.Env, in input) (tool.Call, error) {
		p := at.patron()
		in.Key = cmp.Or(in.Key, in.Setting)
		if in.Value == nil {
			return tool.Call{Run: func(context.Context, io.Writer) (tool.Result, error) {
				shown, err := p.terms.Show(in.Key)
				var lines []string
				for _, s := range shown {
					lines = append(lines, fmt.Sprintf("%s: %s (%s)", s.Key, s.Value, s.Source))
				}
				return tool.Result{Text: strings.Join(lines, "\n")}, err
			}}, nil
		}
		if !config.Harmless(in.Key) {
			return tool.Call{}, errors.New("only the user can change that, with `luc config set`; you can change " + strings.Join(config.HarmlessKeys(), ", "))
		}
		value := string(in.Value)
		_ = json.Unmarshal(in.Value, &value) // a number or a truth value stands as it is written
		if _, err := config.Edit("config.yaml", nil, in.Key, []string{value}); err != nil {
			return tool.Call{}, err
		}
		home := p.session.Home()
		return tool.Call{Effects: tool.Effects{Writes: []string{filepath.Join(home, ".luc", "config.local.yaml")}}, Run: func(context.Context, io.Writer) (tool.Result, error) {
			written, err := settingsMethods{&p.caller}.set(nil, api.SetParams{Cwd: home, Layer: api.LayerLocal, Key: in.Key, Values: []string{value}})
			if err != nil {
				return tool.Result{}, err
			}
			return tool.Result{Text: strings.Join(append([]string{"Written to " + written.Path}, written.Notes...), "\n")}, nil
		}}, nil
	})
	t.Deferred = true
	return t
}
