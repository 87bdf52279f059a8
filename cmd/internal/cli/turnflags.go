// Package cli has the flags that luc and luc-fleet share.
package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/luc-harness/luc/api"
)

// TurnFlags adds the flags behind api.TurnOptions. approvals is the default policy.
func TurnFlags(cmd *cobra.Command, options *api.TurnOptions, approvals api.ApprovalPolicy) {
	options.Approvals = approvals
	PermissionFlags(cmd, &options.Permissions)
	ExtrasFlags(cmd, &options.Extras)
	limitFlags(cmd, options)
	systemPromptFlags(cmd, options)
	thinkingFlags(cmd, options)
	flags := cmd.Flags()
	flags.StringVarP(&options.Model, "model", "m", "", "the `provider/model` to use")
	flags.Func("fallback-model", "switch to these `models` if the model fails (comma-separated)", func(text string) error {
		options.FallbackModels = append(options.FallbackModels, CommaList(text)...)
		return nil
	})
	const toolsUsage = "offer only these built-in `tools` (comma-separated); \"\" means none, and \"default\" all"
	flags.Func("tools", toolsUsage, func(text string) error {
		options.Tools = new(CommaList(text))
		if text == "default" {
			options.Tools = nil
		}
		return nil
	})
	flags.StringVar(&options.Verify, "verify", "", "run this `command` when the model is done, and send any failure back to the model")
	EnumFlag(cmd, "approvals", &options.Approvals,
		fmt.Sprintf("the `policy` for a tool call that needs approval (default %s)", cmp.Or(approvals, "the earlier policy, or wait")))
	flags.Func("output-schema", "answer with JSON that fits the JSON Schema in this `file`", func(path string) error {
		if Completing() { // The file may be a pipe, which would keep the shell waiting.
			return nil
		}
		schema, err := readSchema(path)
		options.OutputSchema = schema
		return err
	})
	flags.Func("json-schema", "like --output-schema, but takes the `JSON` text", func(text string) error {
		return json.Unmarshal([]byte(text), &options.OutputSchema)
	})
}

func systemPromptFlags(cmd *cobra.Command, options *api.TurnOptions) {
	replace := func(text string) {
		options.SystemPrompt = text
		options.EmptySystemPrompt = text == ""
	}
	flags := cmd.Flags()
	flags.FuncP("system-prompt", "s", "replace the system prompt with this `text`", func(text string) error {
		replace(text)
		return nil
	})
	flags.Func("system-prompt-file", "replace the system prompt with the text of this `file`", func(path string) error {
		if Completing() {
			return nil
		}
		text, err := readText(path)
		if err != nil {
			return err
		}
		replace(string(text))
		return nil
	})
	flags.StringVar(&options.AppendSystemPrompt, "append-system-prompt", "", "add this `text` to the system prompt")
}

func thinkingFlags(cmd *cobra.Command, options *api.TurnOptions) {
	EnumFlag(cmd, "effort", &options.Effort, "the `level` of effort that the model puts into thinking")
	flags := cmd.Flags()
	flags.Func("max-thinking-tokens", "let the model think for this `number` of tokens; 0 turns thinking off", func(text string) error {
		tokens, err := strconv.Atoi(text)
		if err != nil || tokens < 0 {
			return errors.New("use a whole number from 0")
		}
		options.ThinkingBudget = tokens
		options.NoThinking = tokens == 0
		return nil
	})
	const kindUsage = "the `kind` of thinking: disabled, or adaptive (which makes --effort default to high)"
	flags.Func("thinking", kindUsage, func(text string) error {
		if text != "adaptive" && text != "disabled" {
			return errors.New("use adaptive or disabled")
		}
		options.NoThinking = text == "disabled"
		if !options.NoThinking {
			options.Effort = cmp.Or(options.Effort, api.EffortHigh)
		}
		return nil
	})
	CompleteValues(cmd, "thinking", "adaptive", "disabled")
}

// limitFlags adds the flags that end a turn early.
func limitFlags(cmd *cobra.Command, options *api.TurnOptions) {
	flags := cmd.Flags()
	flags.Func("max-turns", "stop after this `number` of model requests (default 1000)", func(text string) error {
		requests, err := strconv.Atoi(text)
		if err != nil || requests < 1 {
			return errors.New("use a whole number from 1")
		}
		options.MaxTurns = requests
		return nil
	})
	flags.Func("max-cost", "stop when the turn has cost this many `dollars`", dollars(&options.MaxCostUSD))
	flags.Func("max-budget-usd", "the same as --max-cost `dollars`", dollars(&options.MaxCostUSD))
	flags.Func("timeout", "stop after this `duration`, such as 90s or 10m; a bare number is seconds", func(text string) error {
		limit, err := time.ParseDuration(text)
		if err != nil {
			limit, err = time.ParseDuration(text + "s")
		}
		if err != nil || limit <= 0 {
			return errors.New("use a positive duration, such as 90s or 10m")
		}
		options.TimeoutMS = int64(math.Ceil(limit.Seconds() * 1000))
		return nil
	})
}

// dollars returns what reads a flag's amount of money into target.
func dollars(target *float64) func(string) error {
	return func(text string) error {
		amount, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
		if err != nil || amount <= 0 || math.IsNaN(amount) || math.IsInf(amount, 0) {
			return errors.New("use a positive amount, such as 0.50")
		}
		*target = amount
		return nil
	}
}

// ExtrasFlags adds the flags that say which extensions and settings are loaded.
func ExtrasFlags(cmd *cobra.Command, extras *api.Extras) {
	cmd.Flags().BoolVar(&extras.Bare, "bare", false, "skip extensions, skills, instruction files and memory, unless a flag names them")
	PathFlag(cmd, "plugin-dir", "also load the plugin or package in this `folder`", func(path string) {
		extras.PluginDirs = append(extras.PluginDirs, path)
	})
	PathFlag(cmd, "mcp-config", "also use the MCP servers in this `file`", func(path string) {
		extras.MCPConfigs = append(extras.MCPConfigs, path)
	})
	PathFlag(cmd, "settings", "override your settings with this `file`", func(path string) { extras.Settings = path })
	cmd.Flags().BoolVar(&extras.StrictMCP, "strict-mcp-config", false, "use only the MCP servers of --mcp-config")
	const sourcesUsage = "load settings, extensions and instructions only from these `sources`: user, project, local"
	cmd.Flags().Func("setting-sources", sourcesUsage, func(text string) error {
		all := api.SettingSource("").Values()
		kept := CommaList(text)
		if slices.ContainsFunc(kept, func(source string) bool { return !slices.Contains(all, source) }) {
			return fmt.Errorf("use any of: %s", strings.Join(all, ", "))
		}
		extras.SkipSources = nil
		for _, source := range all {
			if !slices.Contains(kept, source) {
				extras.SkipSources = append(extras.SkipSources, api.SettingSource(source))
			}
		}
		return nil
	})
}

func readSchema(path string) (json.RawMessage, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return text, json.Unmarshal(text, new(json.RawMessage))
}

// readText reads a file that a flag names.
func readText(path string) ([]byte, error) {
	const limit = 4 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1))
	if err != nil {
		return nil, err
	}
	if len(text) > limit {
		return nil, errors.New("it is over the limit of 4 MiB")
	}
	return text, nil
}

// PermissionFlags adds the flags that say what may run unasked.
func PermissionFlags(cmd *cobra.Command, p *api.Permissions) {
	flags := cmd.Flags()
	modes := strings.Join(p.PermissionMode.Values(), ", ")
	flags.Func("permission-mode", "the `mode`, which decides what runs without asking: "+modes, func(text string) error {
		p.PermissionMode = api.PermissionMode(text)
		if text == "" || api.Validate(*p) != nil {
			return fmt.Errorf("use one of: %s", modes)
		}
		return nil
	})
	const skipUsage = "the same as --permission-mode auto; deny and ask rules still hold"
	flags.BoolFunc("dangerously-skip-permissions", skipUsage, func(text string) error {
		skip, err := strconv.ParseBool(text)
		if skip {
			p.PermissionMode = api.ModeAuto
		}
		return err
	})
	flags.StringArrayVar(&p.AllowedTools, "allowed-tools", nil, "allow the calls that match these `rules`, such as 'Bash(go test:*),Edit'")
	flags.StringArrayVar(&p.DisallowedTools, "disallowed-tools", nil, "deny the calls that match these `rules`")
	CompleteValues(cmd, "permission-mode", p.PermissionMode.Values()...)
	PathFlag(cmd, "add-dir", "treat this `directory` as part of the workspace", func(dir string) { p.AddDirs = append(p.AddDirs, dir) })
	flags.BoolVar(&p.Trust, "trust", false, "trust the project's own settings and extensions, for this run only")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName { // Claude Code spells it --allowedTools.
		return pflag.NormalizedName(strings.Replace(name, "allowedTools", "allowed-tools", 1))
	})
}
