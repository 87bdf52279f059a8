package agentsdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// session is the daemon's session that the program uses.
type session struct {
	client *sdk.Client
	notice func(string)
	// opened is nil until the first frame, since initialize bears on how a session is made.
	opened *run.Opened
	id     string
	// options are those of the next turn.
	options api.TurnOptions
}

func (s *session) ref() api.SessionRef { return api.SessionRef{SessionID: s.id} }

func (s *session) runtimeParams() api.RuntimeParams {
	return api.RuntimeParams{SessionID: s.id, Trust: s.options.Trust, Extras: s.options.Extras}
}

// describe returns the answer to initialize.
func (s *session) describe(ctx context.Context) (run.Record, error) {
	list, err := sdk.Call(ctx, s.client, api.CommandList, s.runtimeParams())
	if err != nil {
		return nil, err
	}
	commands := []run.Record{}
	for _, command := range list.Commands {
		commands = append(commands, run.Record{"name": command.Name, "description": command.Description, "argumentHint": command.ArgumentHint})
	}
	runtime, err := sdk.Call(ctx, s.client, api.RuntimeInspect, s.runtimeParams())
	if err != nil {
		return nil, err
	}
	for _, fault := range runtime.Diagnostics {
		if slices.Contains(s.options.AgentDirs, filepath.Dir(fault.Source)) {
			return nil, invalid("one of the program's agents cannot be used: %s", fault.Message)
		}
	}
	agents := []run.Record{}
	for _, asset := range runtime.Assets {
		if asset.Kind == api.KindAgent {
			agents = append(agents, run.Record{"name": asset.Name, "description": asset.Description})
		}
	}
	models := []run.Record{} // Listing all of them would make every start wait for the providers.
	if model := cmp.Or(s.options.Model, s.opened.Session.Model); model != "" {
		models = append(models, run.Record{"value": model, "displayName": model, "description": ""})
	}
	return run.Record{
		"commands":                commands,
		"agents":                  agents,
		"models":                  models,
		"account":                 run.Record{},
		"output_style":            "default",
		"available_output_styles": []string{"default"},
		"claude_code_version":     run.ProtocolLevel,

		"hooks_applied":                  true,
		"hook_on_failure_supported":      true,
		"mcp_servers_applied":            true,
		"plugins_applied":                true,
		"settings_applied":               true,
		"disallowed_tools_applied":       true,
		"additional_directories_applied": true,
	}, nil
}

// setModel chooses the model of the next turns. With "" it is the default one.
func (s *session) setModel(ctx context.Context, model string) error {
	if model == "" || model == "default" {
		list, err := sdk.Call(ctx, s.client, api.ModelList, api.ModelFilter{})
		if err != nil {
			return err
		}
		model = ""
		for _, listed := range list.Models {
			if listed.Default {
				model = listed.ID
			}
		}
		if model == "" {
			return errors.New("there is no default model; name one")
		}
	}
	updated, err := sdk.Call(ctx, s.client, api.SessionUpdate, api.UpdateParams{SessionRef: s.ref(), Model: model})
	if err == nil {
		s.options.Model = updated.Model
	}
	return err
}

// rewindFiles takes back what the session has changed since a prompt. The conversation stays.
func (s *session) rewindFiles(ctx context.Context, promptUUID string, dryRun bool) (run.Record, error) {
	message, err := run.FindMessage(ctx, s.client, s.id, promptUUID)
	if err != nil {
		return nil, err
	}
	if !message.IsPrompt {
		return nil, invalid("rewind_files needs the uuid of a prompt, which --replay-user-messages shows")
	}
	params := api.RevertParams{SessionRef: s.ref(), All: true, TurnID: message.TurnID, RestoreOptions: api.RestoreOptions{DryRun: dryRun}}
	restore, err := sdk.Call(ctx, s.client, api.SessionRevert, params)
	switch {
	case err != nil:
		return nil, err
	case len(restore.Conflicts) > 0:
		return nil, fmt.Errorf("no file was rewound, because of %s: %s", restore.Conflicts[0].Path, restore.Conflicts[0].Why)
	case len(restore.Failed) > 0:
		return nil, fmt.Errorf("%s could not be rewound: %s", restore.Failed[0].Path, restore.Failed[0].Why)
	}
	for _, uncovered := range restore.Uncovered {
		s.notice(fmt.Sprintf("%s cannot be rewound: %s", uncovered.Path, uncovered.Why))
	}
	changed := []string{}
	for _, file := range restore.Files {
		path := file.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.opened.Session.Workspace, path)
		}
		changed = append(changed, path)
	}
	return run.Record{"canRewind": true, "filesChanged": changed}, nil
}

func (s *session) contextUsage(ctx context.Context) (run.Record, error) {
	window, err := sdk.Call(ctx, s.client, api.SessionContext, api.ContextParams{SessionID: s.id, Model: s.options.Model})
	if err != nil {
		return nil, err
	}
	none := []run.Record{}
	categories := none
	memoryFiles := none
	for _, part := range window.Parts {
		categories = append(categories, run.Record{"name": part.Kind, "tokens": part.Tokens, "color": ""})
		if part.Kind == api.SectionInstructions || part.Kind == api.SectionMemory {
			for _, item := range part.Items {
				memoryFiles = append(memoryFiles, run.Record{"path": item.Name, "type": part.Kind, "tokens": item.Tokens})
			}
		}
	}
	return run.Record{
		"model":                window.Model,
		"categories":           categories,
		"totalTokens":          window.Tokens,
		"maxTokens":            window.ContextWindow,
		"rawMaxTokens":         window.ContextWindow,
		"percentage":           100 * float64(window.Tokens) / float64(max(window.ContextWindow, 1)),
		"isAutoCompactEnabled": window.CompactsAt > 0,
		"autoCompactThreshold": window.CompactsAt,
		"memoryFiles":          memoryFiles,
		"mcpTools":             none,
		"agents":               none,
		"gridRows":             none,
	}, nil
}
