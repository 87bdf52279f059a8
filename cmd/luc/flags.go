package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
)

// turnFlags adds the flags behind api.TurnOptions.
func turnFlags(cmd *cobra.Command, o *api.TurnOptions, approvals api.ApprovalPolicy) {
	flags := cmd.Flags()
	o.Approvals = approvals
	flags.StringVarP(&o.Model, "model", "m", "", "the `provider/model` to use")
	flags.StringVarP(&o.SystemPrompt, "system-prompt", "s", "", "replace the system prompt with this `text`")
	flags.StringVar(&o.AppendSystemPrompt, "append-system-prompt", "", "add this `text` to the system prompt")
	enumFlag(cmd, "permission-mode", &o.PermissionMode, "default asks before writes and commands; auto allows them")
	enumFlag(cmd, "approvals", &o.Approvals, fmt.Sprintf("wait for a person, or deny what needs one (default %s)", cmp.Or(approvals, "as before")))
	flags.Func("max-turns", "stop after this `number` of model requests (default 1000)", func(text string) (err error) {
		if o.MaxTurns, err = strconv.Atoi(text); err != nil || o.MaxTurns < 1 {
			return errors.New("use a whole number from 1")
		}
		return nil
	})
	flags.Func("timeout", "stop after this `duration`, such as 90s or 10m; a bare number is seconds", func(text string) error {
		limit, err := time.ParseDuration(text)
		if err != nil {
			limit, err = time.ParseDuration(text + "s")
		}
		if err != nil || limit <= 0 {
			return errors.New("use a positive duration, such as 90s or 10m")
		}
		o.TimeoutMS = int64(math.Ceil(limit.Seconds() * 1000))
		return nil
	})
}

func enumFlag[T interface {
	~string
	api.Enum
}](cmd *cobra.Command, name string, target *T, usage string) {
	values := (*target).Values()
	cmd.Flags().Func(name, "`"+strings.Join(values, "|")+"`: "+usage, func(text string) error {
		if !slices.Contains(values, text) {
			return fmt.Errorf("use one of: %s", strings.Join(values, ", "))
		}
		*target = T(text)
		return nil
	})
}

func formatFlag(cmd *cobra.Command, target *string) {
	cmd.Flags().StringVar(target, "output-format", "text", "the `format` of stdout: "+strings.Join(run.Formats(), ", "))
}
