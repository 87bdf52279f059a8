// Package config reads luc's layered settings.
package config

import (
	"time"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/tools/browser"
	"github.com/luc-harness/luc/adapters/tools/lsp"
	"github.com/luc-harness/luc/adapters/tools/web"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/permission"
)

// Settings is one reading of all layers. It does not change.
//
// Each key is declared here and nowhere else. `default` is its value if no layer
// has one and `min` its lowest. `project` says what a repository's files may do
// with it: set it, lower it, set it once trusted, or what merger.powerOver says of the
// mode and the model; without the tag, nothing.
type Settings struct {
	Model             string                            `key:"model" project:"model"`
	MaxTurns          int                               `key:"max_turns" default:"1000" min:"1" project:"lower"`
	MaxRepeats        int                               `key:"max_repeats" default:"8" min:"1" project:"lower"`
	MaxCostUSD        float64                           `key:"max_cost_usd"`
	MaxTime           time.Duration                     `key:"max_time"`
	MaxVerifyAttempts int                               `key:"max_verify_attempts" default:"3" min:"1" project:"lower"`
	MaxTokens         int                               `key:"max_tokens" project:"set"`
	ThinkingBudget    int                               `key:"thinking_budget" project:"set"`
	Effort            api.Effort                        `key:"effort" project:"set"`
	FallbackModels    []string                          `key:"fallback_models" project:"trusted"`
	ContextWindow     int                               `key:"context_window" min:"1000" project:"set"`
	Providers         map[string]provider.Settings      `key:"providers" project:"trusted"`
	Models            map[string]provider.ModelSettings `key:"models" project:"trusted"`
	Compaction        struct {
		Enabled          bool `key:"enabled" default:"true"`
		ReserveTokens    int  `key:"reserve_tokens" default:"32000" min:"256"`
		KeepRecentTokens int  `key:"keep_recent_tokens" default:"20000" min:"1"`
		MaxMessages      int  `key:"max_messages" min:"8"`
	} `key:"compaction" project:"set"`
	Memory struct {
		Enabled bool `key:"enabled" default:"true" project:"trusted"`
	} `key:"memory"`
	Extensions struct {
		HooksEnabled  bool `key:"hooks_enabled" default:"true"`
		MaxStopBlocks int  `key:"max_stop_blocks" default:"100" project:"lower"`
	} `key:"extensions"`
	MCP struct {
		StartTimeout time.Duration `key:"start_timeout" default:"10s" min:"1ms"`
	} `key:"mcp"`
	LSP struct {
		Servers map[string]lsp.ServerSettings `key:"servers"`
	} `key:"lsp" project:"trusted"`
	Web struct {
		Search web.SearchSettings `key:"search"`
	} `key:"web"`
	Browser struct {
		Path string `key:"path"`
	} `key:"browser"`
	UI struct {
		Theme             string        `key:"theme" project:"set"`
		ApprovalsMode     ApprovalsMode `key:"approvals_mode" default:"trusted" project:"approvals"`
		InspectorOpen     bool          `key:"inspector_open" default:"false" project:"set"`
		InspectorPosition string        `key:"inspector_position" default:"auto" project:"set"`
		AgentStatuses     []string      `key:"agent_statuses" project:"set" phrases:"true"`
	} `key:"ui"`
	// Provider is the original Luc's way to say what Model, Providers and MaxTokens do.
	Provider struct {
		Kind        string   `key:"kind"`
		BaseURL     string   `key:"base_url"`
		KeyVariable *string  `key:"api_key_env"`
		Model       string   `key:"model"`
		Temperature *float64 `key:"temperature"`
		MaxTokens   int      `key:"max_tokens"`
	} `key:"provider" project:"trusted"`
	RetentionDays int `key:"retention_days"`
	Permission    struct {
		Mode api.PermissionMode `key:"mode" default:"default" project:"mode"`
	} `key:"permission"`
	Sandbox struct {
		AllowLandlock bool `key:"allow_landlock" default:"false"`
		AllowTrustd   bool `key:"allow_trustd" default:"false"`
	} `key:"sandbox"`
	Worktree struct {
		Setup string   `key:"setup" project:"trusted"`
		Copy  []string `key:"copy" project:"set"`
	} `key:"worktree"`
	ToolEnv struct {
		Pass []string `key:"pass" project:"trusted"`
	} `key:"tool_env"`
	Notify struct {
		Command string `key:"command" project:"trusted"`
	} `key:"notify"`
	Request struct {
		Retries     int           `key:"retries" default:"5"`
		RetryDelay  time.Duration `key:"retry_delay" default:"500ms"`
		IdleTimeout time.Duration `key:"idle_timeout" default:"15m" min:"1ms"`
	} `key:"request"`
	Limits struct {
		MessageBytes     int           `key:"message_bytes" default:"33554432" min:"65536"`
		JSONDepth        int           `key:"json_depth" default:"256" min:"8"`
		ClientQueueBytes int           `key:"client_queue_bytes" default:"16777216" min:"4096"`
		ToolOutputBytes  int           `key:"tool_output_bytes" default:"32768" min:"2048"`
		SavedOutputBytes int           `key:"saved_output_bytes" default:"67108864" min:"2048"`
		CommandWait      time.Duration `key:"command_wait" default:"2m"`
		Subagents        int           `key:"subagents" default:"16" min:"1"`
		SubagentDepth    int           `key:"subagent_depth" default:"3" min:"1"`
	} `key:"limits"`
	Checkpoints struct {
		Enabled      bool `key:"enabled" default:"true"`
		MaxFileBytes int  `key:"max_file_bytes" default:"33554432" min:"1024"`
		MaxBytes     int  `key:"max_bytes" default:"2147483648" min:"65536"`
	} `key:"checkpoints"`
	Daemon struct {
		IdleExit    time.Duration `key:"idle_exit" default:"30m"`
		UnloadAfter time.Duration `key:"unload_after" default:"30s"`
		FileEvents  bool          `key:"file_events" default:"true"`
	} `key:"daemon"`

	// Rules, Directories, Logins and AllowedHosts are what listKeys have gathered from every layer.
	Rules        []permission.Rule `key:"-"`
	Directories  []Directory       `key:"-"`
	Logins       []browser.Login   `key:"-"`
	AllowedHosts []AllowedHost     `key:"-"`
	// These come from Claude Code's files. ClaudeModel is its name for a model, unless
	// a later layer names one of luc's; Unused names the keys that have no effect.
	Restrictions        Restrictions `key:"-"`
	Variables           []Variable   `key:"-"`
	ClaudeModel         string       `key:"-"`
	ManagedInstructions string       `key:"-"`
	Unused              []string     `key:"-"`
	// Approvals is the policy that the name of the mode implied, if any.
	Approvals api.ApprovalPolicy `key:"-"`

	// Held lists the project's settings that were left out for want of trust, and
	// Trusted is the same reading with them in. It is nil if there are none.
	Held    []string  `key:"-"`
	Trusted *Settings `key:"-"`
	// Ignored tells the user which settings were passed over.
	Ignored []string `key:"-"`
	// Shown has each value in force with its source, and Files those that were read.
	Shown []api.Setting `key:"-"`
	Files []string      `key:"-"`
}
