package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/agentsdk"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

// programFlags are the flags with which programs drive Claude Code, beyond those of a turn.
type programFlags struct {
	// flags holds them apart from the command's other flags, since the terminal interface takes none of them.
	flags *pflag.FlagSet

	inputFormat, promptTool, prompts, thinkingDisplay, initializeFields string
	config                                                              agentsdk.Config
	// mcpConfigs and settings are the values of --mcp-config and --settings that are JSON.
	mcpConfigs []string
	settings   string
	// mode is the value of --permission-mode, as it was given.
	mode string
}

// refusedFlags returns Claude Code's flags that luc has no counterpart of, each with what to do instead.
func refusedFlags() map[string]string {
	return map[string]string{
		"agent":             "give the agent's prompt, tools and model with --system-prompt, --tools and --model",
		"betas":             "set ANTHROPIC_CUSTOM_HEADERS='anthropic-beta: NAME'",
		"task-budget":       "use --max-budget-usd or --max-turns",
		"resume-drops-turn": "use --resume-session-at alone",
		"session-mirror":    "luc keeps sessions in its own store, and `luc sessions export` copies one",
		"managed-settings":  "use --settings",
		"debug-file":        "`luc trace` and `luc daemon logs` show what happened",
		"debug":             "`luc trace` and `luc daemon logs` show what happened",
	}
}

// add adds the flags to a command that has those of a turn.
func (p *programFlags) add(cmd *cobra.Command, job *run.Job) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	p.flags = flags
	flags.StringVar(&job.NewID, "session-id", "", "give the new session this `uuid`")
	flags.BoolVar(&job.Fork, "fork-session", false, "with -c or -r, continue in a copy of the session")
	flags.StringVar(&job.At, "resume-session-at", "", "with -c or -r, drop what follows the message with this `uuid`")
	flags.BoolVar(&job.Ephemeral, "no-session-persistence", false, "delete the session at the end; with -c or -r, use a copy")
	flags.BoolVar(&p.config.Records.Partial, "include-partial-messages", false, "add stream_event records to stream-json")
	flags.BoolVar(&p.config.Records.Hooks, "include-hook-events", false, "add records about hooks to stream-json")
	flags.StringVar(&p.thinkingDisplay, "thinking-display", "summarized", "`how` stream-json shows thinking: summarized or omitted")
	flags.StringVar(&p.inputFormat, "input-format", "text", "the `format` of stdin: text, or stream-json for the Claude Agent SDK")
	flags.StringVar(&p.promptTool, "permission-prompt-tool", "", "set to `stdio` to let the program on stdin answer approvals")
	flags.StringVar(&p.prompts, "permission-prompts", "host", "`who` answers approvals: host, or none to deny them all")
	flags.BoolVar(&p.config.Replay, "replay-user-messages", false, "print each prompt from stdin as a user record")
	flags.BoolVar(&p.config.AllowBypass, "allow-dangerously-skip-permissions", false,
		"let the program on stdin choose bypassPermissions")
	flags.BoolVar(&p.config.AwaitInitialize, "await-initialize", false, "wait for an initialize request before anything else")
	flags.StringVar(&p.initializeFields, "initialize-fields", "", "the `fields` of the initialize request; implies --await-initialize")
	for name := range refusedFlags() {
		flags.String(name, "", "not supported")
		flags.Lookup(name).Hidden = true
	}
	flags.Lookup("debug").NoOptDefVal = "true"
	flags.Lookup("session-mirror").NoOptDefVal = "true"
	cmd.Flags().AddFlagSet(flags)
	cli.CompleteValues(cmd, "input-format", "text", "stream-json")
	cli.AcceptInline(cmd, "mcp-config", func(text string) { p.mcpConfigs = append(p.mcpConfigs, text) })
	cli.AcceptInline(cmd, "settings", func(text string) { p.settings = text })
	mode := cmd.Flags().Lookup("permission-mode")
	mode.Value = notedValue{Value: mode.Value, given: &p.mode}
}

// notedValue is a flag's value that also keeps the text which it was given.
type notedValue struct {
	pflag.Value
	given *string
}

func (v notedValue) Set(text string) error {
	*v.given = text
	return v.Value.Set(text)
}

// checkInteractive refuses the flags for the terminal interface.
func (p *programFlags) checkInteractive(cmd *cobra.Command) error {
	var err error
	p.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			err = usageError(cmd, "--%s does not work in the terminal interface; add -p", flag.Name)
		}
	})
	if err == nil && (p.mcpConfigs != nil || p.settings != "") {
		return usageError(cmd, "--mcp-config and --settings take JSON only with -p; name a file")
	}
	return err
}

func (p *programFlags) streamsInput() bool { return p.inputFormat == "stream-json" }

// apply checks the flags, and completes the job and the options of the records with them.
func (p *programFlags) apply(cmd *cobra.Command, job *run.Job, outputFormat string) error {
	if err := cmp.Or(p.checkValues(cmd), p.checkFormats(cmd, outputFormat), checkBranchFlags(cmd, *job)); err != nil {
		return err
	}
	for _, text := range p.mcpConfigs {
		hosted, err := job.Inline.AddMCPConfig(text)
		if err != nil {
			return err
		}
		p.config.Servers = append(p.config.Servers, hosted...)
	}
	if len(p.config.Servers) > 0 && !p.streamsInput() {
		return usageError(cmd, "the MCP server %q has the type sdk, which needs --input-format stream-json", p.config.Servers[0])
	}
	if p.settings != "" {
		if !json.Valid([]byte(p.settings)) || job.Options.Settings != "" {
			return usageError(cmd, "--settings takes one file, or one object in valid JSON")
		}
		job.Inline.Settings = json.RawMessage(p.settings)
	}
	if job.NewID != "" {
		job.NewID = uuid.MustParse(job.NewID).String()
	}
	job.Options.Approvals = p.approvals(cmd, job.Options.Approvals)
	p.config.AskProgram = p.promptTool != "" && p.prompts != "none"
	p.config.AwaitInitialize = p.config.AwaitInitialize || p.initializeFields != ""

	records := &p.config.Records
	records.OmitThinking = p.thinkingDisplay == "omitted"
	shown, _ := strconv.ParseBool(os.Getenv("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS"))
	read, _ := strconv.ParseBool(os.Getenv("CLAUDE_CODE_SDK_READS_SESSION_STATE"))
	records.States = shown || read && p.streamsInput()
	records.HostOnly = !shown
	return nil
}

// approvals returns the policy of the turns. Under --input-format it is empty unless the user has chosen one.
func (p *programFlags) approvals(cmd *cobra.Command, flagValue api.ApprovalPolicy) api.ApprovalPolicy {
	switch {
	case p.prompts == "none":
		return api.ApprovalsDeny
	case p.streamsInput() && !cmd.Flags().Changed("approvals"):
		return ""
	}
	return flagValue
}

func (p *programFlags) checkValues(cmd *cobra.Command) error {
	for name, advice := range refusedFlags() {
		if cmd.Flags().Changed(name) {
			return api.Errorf(api.CodeInvalidParams, "luc does not support --%s; %s", name, advice)
		}
	}
	for name, values := range map[string][]string{
		"input-format":           {"text", "stream-json"},
		"thinking-display":       {"summarized", "omitted"},
		"permission-prompts":     {"host", "none"},
		"permission-prompt-tool": {"stdio"},
	} {
		flag := p.flags.Lookup(name)
		if flag.Changed && !slices.Contains(values, flag.Value.String()) {
			return usageError(cmd, "luc does not support --%s %.60q; use %s", name, flag.Value.String(), strings.Join(values, " or "))
		}
	}
	return nil
}

func (p *programFlags) checkFormats(cmd *cobra.Command, outputFormat string) error {
	changed := cmd.Flags().Changed
	for _, name := range []string{"permission-prompt-tool", "replay-user-messages", "await-initialize", "initialize-fields"} {
		if changed(name) && !p.streamsInput() {
			return usageError(cmd, "--%s needs --input-format stream-json", name)
		}
	}
	for _, name := range []string{"include-partial-messages", "include-hook-events", "thinking-display"} {
		if changed(name) && outputFormat != "stream-json" {
			return usageError(cmd, "--%s needs --output-format stream-json", name)
		}
	}
	if p.streamsInput() && (outputFormat != "stream-json" || changed("detach") || cmd.Flags().NArg() > 0) {
		return usageError(cmd, "--input-format stream-json needs --output-format stream-json, and takes neither a prompt nor --detach")
	}
	return nil
}

// checkBranchFlags checks the flags that say how a session is made or copied.
func checkBranchFlags(cmd *cobra.Command, job run.Job) error {
	resumes := job.Continue || job.Session != ""
	switch {
	case (job.Fork || job.At != "") && !resumes:
		return usageError(cmd, "--fork-session and --resume-session-at need -c or -r")
	case cmd.Flags().Changed("session-id") && uuid.Validate(job.NewID) != nil:
		return usageError(cmd, "--session-id needs a UUID")
	case job.NewID != "" && resumes && !job.Fork:
		return usageError(cmd, "--session-id is for a new session; with -c or -r, add --fork-session")
	case job.Ephemeral && (job.Detach || job.Worktree != nil):
		return usageError(cmd, "--no-session-persistence would delete the session that --detach and --worktree need afterwards")
	}
	return nil
}

// serveProgram speaks stream-json on standard input and output.
func (h *headless) serveProgram(cmd *cobra.Command) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // This lets luc tidy up after a program that has died.
	err := cmp.Or(checkSessionFlags(cmd, h.job), h.program.apply(cmd, &h.job, h.format))
	if err != nil {
		(&run.Records{Out: stdout}).Result(run.Outcome{}, err) // The SDKs put this into the error that they raise.
		return err
	}
	config := h.program.config
	config.Job = h.job
	config.Observe = run.NewProgress(os.Stderr, render.Alerts, 0, lucCommand()).Event
	// Here auto is Claude Code's mode, so --dangerously-skip-permissions needs the other name.
	if config.Job.Options.PermissionMode == api.ModeAuto && !strings.EqualFold(h.program.mode, string(api.ModeAuto)) {
		config.Job.Options.PermissionMode = "bypassPermissions"
	}
	options, stop, err := h.connectOptions("agent sdk")
	if err != nil {
		return err
	}
	defer stop()
	err = agentsdk.Run(cmd.Context(), options, config, os.Stdin, stdout)
	if errors.Is(err, agentsdk.ErrLastTurnFailed) {
		return exitCode(run.ExitFailed)
	}
	return err
}
