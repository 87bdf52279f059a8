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
	flags := cmd.Flags()
	flags.StringVarP(&options.Model, "model", "m", "", "the `provider/model` to use")
	flags.StringVarP(&options.SystemPrompt, "system-prompt", "s", "", "replace the system prompt with this `text`")
	flags.StringVar(&options.AppendSystemPrompt, "append-system-prompt", "", "add this `text` to the system prompt")
	flags.StringVar(&options.Verify, "verify", "", "a `command` that must succeed when the model says it is done; if not, the model goes on")
	EnumFlag(cmd, "approvals", &options.Approvals,
		fmt.Sprintf("the `policy` for calls that need a person (default %s)", cmp.Or(approvals, "as before, else wait")))
	EnumFlag(cmd, "effort", &options.Effort, "the `level` at which the model thinks")
	flags.Func("output-schema", "answer with JSON that fits the JSON Schema in this `file`", func(path string) error {
		if Completing() { // The file may be a pipe, which would keep the shell waiting.
			return nil
		}
		schema, err := readSchema(path)
		options.OutputSchema = schema
		return err
	})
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
	flags.Func("max-cost", "make no request once the turn has cost so many `dollars`", dollars(&options.MaxCostUSD))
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
	cmd.Flags().BoolVar(&extras.Bare, "bare", false, "load no extension, skill, instruction file or memory, except what other flags name")
	PathFlag(cmd, "plugin-dir", "load the plugin or package in this `folder` too", func(path string) {
		extras.PluginDirs = append(extras.PluginDirs, path)
	})
	PathFlag(cmd, "mcp-config", "use the MCP servers in this `file` too", func(path string) {
		extras.MCPConfigs = append(extras.MCPConfigs, path)
	})
	PathFlag(cmd, "settings", "read this settings `file` last", func(path string) { extras.Settings = path })
}

func readSchema(path string) (json.RawMessage, error) {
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
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, err
	}
	return text, nil
}

// PermissionFlags adds the flags that say what may run unasked.
func PermissionFlags(cmd *cobra.Command, p *api.Permissions) {
	flags := cmd.Flags()
	modes := strings.Join(p.PermissionMode.Values(), ", ")
	flags.Func("permission-mode", "the `mode` that says what runs unasked: "+modes, func(text string) error {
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
	flags.StringArrayVar(&p.AllowedTools, "allowed-tools", nil, "allow what these `rules` match, such as 'Bash(go test:*),Edit'")
	flags.StringArrayVar(&p.DisallowedTools, "disallowed-tools", nil, "deny what these `rules` match")
	CompleteValues(cmd, "permission-mode", p.PermissionMode.Values()...)
	PathFlag(cmd, "add-dir", "count this `directory` as part of the workspace", func(dir string) { p.AddDirs = append(p.AddDirs, dir) })
	flags.BoolVar(&p.Trust, "trust", false, "trust the workspace's settings this once")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName { // Claude Code spells it --allowedTools.
		return pflag.NormalizedName(strings.Replace(name, "allowedTools", "allowed-tools", 1))
	})
}
