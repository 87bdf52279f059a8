package api

import (
	"fmt"
	"strings"
)

// AssetKind says which registry an asset is in.
type AssetKind string

// The kinds of asset.
const (
	KindTool           AssetKind = "tool"
	KindSkill          AssetKind = "skill"
	KindCommand        AssetKind = "command"
	KindAgent          AssetKind = "agent"
	KindPrompt         AssetKind = "prompt"
	KindHook           AssetKind = "hook"
	KindPolicy         AssetKind = "policy"
	KindHost           AssetKind = "host"
	KindServer         AssetKind = "mcp_server"
	KindView           AssetKind = "view"
	KindTheme          AssetKind = "theme"
	KindProvider       AssetKind = "provider"
	KindPlugin         AssetKind = "plugin"
	KindLanguageServer AssetKind = "lsp_server"
)

// Values lists the kinds.
func (AssetKind) Values() []string {
	return []string{
		"tool", "skill", "command", "agent", "prompt", "hook", "policy", "host", "mcp_server", "view", "theme",
		"provider", "plugin", "lsp_server",
	}
}

// AssetLayer says whose an asset is.
type AssetLayer string

// The layers of lookup. Of two assets with one kind and name, the later wins.
const (
	BuiltIn        AssetLayer = "built-in"
	UserAssets     AssetLayer = "user"
	UserPackage    AssetLayer = "user-package"
	ProjectPackage AssetLayer = "project-package"
	ProjectAssets  AssetLayer = "project"
	FlagAssets     AssetLayer = "flag"
	ManagedAssets  AssetLayer = "managed"
)

// Values lists the layers.
func (AssetLayer) Values() []string {
	return []string{"built-in", "user", "user-package", "project-package", "project", "flag", "managed"}
}

// OfProject reports whether the layer is a repository's, and so waits for trust.
func (l AssetLayer) OfProject() bool { return l == ProjectPackage || l == ProjectAssets }

// Asset is one thing that luc comes with or that an extension adds.
type Asset struct {
	Kind        AssetKind  `json:"kind"`
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty"`
	Source      string     `json:"source,omitempty" doc:"Its file."`
	Layer       AssetLayer `json:"layer,omitempty"`
	Package     string     `json:"package,omitempty" doc:"The package or plugin that it came with."`
	Runs        string     `json:"runs,omitempty" doc:"What it may execute, contact or grant."`
	Overrides   []string   `json:"overrides,omitempty" doc:"The sources of the assets that it replaces."`
	Held        bool       `json:"held,omitempty" doc:"What it runs is inactive until the workspace is trusted."`
}

// Diagnostic is a fault of one asset.
type Diagnostic struct {
	Kind    AssetKind `json:"kind,omitempty"`
	Source  string    `json:"source,omitempty"`
	Line    int       `json:"line,omitempty"`
	Message string    `json:"message"`
}

// String returns the fault with its place.
func (d Diagnostic) String() string {
	switch {
	case d.Source == "" || d.Line == 0 && strings.Contains(d.Message, d.Source):
		return d.Message
	case d.Line == 0:
		return d.Source + ": " + d.Message
	}
	return fmt.Sprintf("%s:%d: %s", d.Source, d.Line, d.Message)
}

// Extras are the options that say which extensions a turn has.
type Extras struct {
	Bare        bool            `json:"bare,omitempty" doc:"Load no extension, skill, instruction file or memory, except what the other options name."`
	PluginDirs  []string        `json:"plugin_dirs,omitempty" doc:"Absolute folders of further plugins or packages."`
	MCPConfigs  []string        `json:"mcp_configs,omitempty" doc:"Absolute files like .mcp.json."`
	Settings    string          `json:"settings,omitempty" doc:"An absolute settings file that wins over the others."`
	AgentDirs   []string        `json:"agent_dirs,omitempty" doc:"Absolute folders of further types of subagent, like .claude/agents."`
	StrictMCP   bool            `json:"strict_mcp,omitempty" doc:"Use only the MCP servers of mcp_configs."`
	SkipSources []SettingSource `json:"skip_sources,omitempty" doc:"Leave out the settings, extensions and instruction files of these. luc's own settings of the user stay, since they hold the providers."`
}

// SettingSource is a place that settings come from, as Claude Code names it.
type SettingSource string

// The local source is a project's files that are not committed, such as .claude/settings.local.json.
const (
	SourceUser    SettingSource = "user"
	SourceProject SettingSource = "project"
	SourceLocal   SettingSource = "local"
)

// Values lists the sources.
func (SettingSource) Values() []string { return []string{"user", "project", "local"} }

// RuntimeParams say whose extensions a method is about.
type RuntimeParams struct {
	SessionID string `json:"session_id,omitempty" doc:"Default: a new session in cwd, which is not created."`
	Cwd       string `json:"cwd,omitempty" doc:"Default: the client's."`
	Trust     bool   `json:"trust,omitempty" doc:"Trust the workspace as it is, without remembering that."`
	Extras
}

// Runtime is the result of runtime/inspect.
type Runtime struct {
	Workspace   string       `json:"workspace"`
	Trusted     bool         `json:"trusted"`
	Assets      []Asset      `json:"assets"`
	Diagnostics []Diagnostic `json:"diagnostics" doc:"Of loading, and with session_id also of running."`
	Unused      []Diagnostic `json:"unused,omitempty" doc:"The keys in the extensions' files that have no effect in luc. They are no faults."`
	Themes      []Theme      `json:"themes"`
	Views       []View       `json:"views"`
	UI          UI           `json:"ui"`
}

// UI holds the settings that are for clients.
type UI struct {
	Theme             string   `json:"theme"`
	InspectorOpen     bool     `json:"inspector_open"`
	InspectorPosition string   `json:"inspector_position"`
	AgentStatuses     []string `json:"agent_statuses,omitempty"`
}

// Reloaded is the result of runtime/reload.
type Reloaded struct {
	Added       []Asset      `json:"added"`
	Changed     []Asset      `json:"changed"`
	Removed     []Asset      `json:"removed"`
	Diagnostics []Diagnostic `json:"diagnostics"`
}

// String lists the changes, one a line.
func (r Reloaded) String() string {
	var lines []string
	for i, assets := range [][]Asset{r.Added, r.Changed, r.Removed} {
		for _, a := range assets {
			line := fmt.Sprintf("%c %s %s (%s)", "+~-"[i], a.Kind, a.Name, a.Source)
			if a.Held {
				line += ", which waits for `luc trust`"
			}
			lines = append(lines, line)
		}
	}
	if lines == nil {
		lines = []string{"no asset has changed"}
	}
	for _, d := range r.Diagnostics {
		lines = append(lines, "! "+d.String())
	}
	return strings.Join(lines, "\n")
}

// Theme is a client's colours.
type Theme struct {
	Name     string            `json:"name"`
	Inherits string            `json:"inherits" doc:"light, dark, or auto: the client chooses."`
	Colors   map[string]string `json:"colors" doc:"#RRGGBB by role. With auto, only those that differ from the base."`
}

// Command is something that a prompt starting with /name does.
type Command struct {
	Name         string `json:"name"`
	Description  string `json:"description,omitempty"`
	ArgumentHint string `json:"argument_hint,omitempty"`
	Title        string `json:"title,omitempty" doc:"For a menu."`
	Category     string `json:"category,omitempty"`
	Shortcut     string `json:"shortcut,omitempty" doc:"Such as ctrl+k."`
	Source       string `json:"source,omitempty"`
	Picker       Picker `json:"picker,omitempty" doc:"What a client may offer when there are no arguments."`
}

// Commands is the result of command/list.
type Commands struct {
	Commands []Command `json:"commands"`
}

// RunParams are the parameters of command/run.
type RunParams struct {
	SessionRef
	Name      string `json:"name"`
	Arguments string `json:"arguments,omitempty"`
	Delivery
	TurnOptions
}

// View is a panel whose content a tool supplies.
type View struct {
	ID         string       `json:"id"`
	Title      string       `json:"title"`
	Placement  string       `json:"placement" doc:"inspector_tab or page."`
	SourceTool string       `json:"source_tool"`
	Render     string       `json:"render" doc:"markdown, json, kv or table."`
	Actions    []ViewAction `json:"actions,omitempty"`
}

// ViewAction is a button of a view.
type ViewAction struct {
	ID       string       `json:"id"`
	Label    string       `json:"label"`
	Shortcut string       `json:"shortcut,omitempty"`
	Action   ClientAction `json:"action" doc:"For action/perform."`
}

// RenderParams are the parameters of view/render.
type RenderParams struct {
	SessionRef
	ViewID string `json:"view_id"`
}

// Rendered is the result of view/render.
type Rendered struct {
	View    View   `json:"view"`
	Content string `json:"content" doc:"As the tool gave it."`
	Text    string `json:"text" doc:"That, laid out as Markdown."`
}
