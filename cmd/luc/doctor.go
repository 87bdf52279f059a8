package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func doctorCommand() *cobra.Command {
	var p api.DoctorParams
	var asJSON bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the settings, daemon, store, sandbox, shell, assets and provider", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			var d api.Diagnosis
			err := withClient(func(ctx context.Context, c *sdk.Client, _ []string) (err error) {
				d, err = sdk.Call(ctx, c, api.DaemonDoctor, p)
				return err
			})(cmd, args)
			if cmd.Context().Err() != nil {
				return err
			}
			if err != nil {
				d.Checks = []api.Check{{Name: "daemon", Fatal: true, Summary: err.Error(), Details: []string{"`luc daemon logs` may say more"}}}
			}
			if err := printResult(d, retarget(checklist(d)), asJSON, nil); err != nil || !slices.ContainsFunc(d.Checks, func(c api.Check) bool { return c.Fatal }) {
				return err
			}
			return exitCode(run.ExitFailed)
		},
	}
	cmd.Flags().StringVarP(&p.Model, "model", "m", "", "the `provider/model` to check")
	cmd.Flags().BoolVar(&p.Offline, "offline", false, "send the provider no request")
	return jsonFlag(cmd, &asJSON)
}

func checklist(d api.Diagnosis) string {
	var lines []string
	for _, check := range d.Checks {
		lines = append(lines, render.Check(check))
		for _, detail := range check.Details {
			lines = append(lines, "    "+detail)
		}
	}
	return strings.Join(lines, "\n")
}
