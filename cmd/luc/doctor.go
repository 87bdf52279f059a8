package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func doctorCommand() *cobra.Command {
	var params api.DoctorParams
	var asJSON bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check that luc is set up and can reach your model", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			diagnosis, err := diagnose(cmd, params)
			if cmd.Context().Err() != nil {
				return err
			}
			if err != nil { // A daemon that does not answer is a finding too.
				advice := []string{"`luc daemon logs` may say more"}
				diagnosis.Checks = []api.Check{{Name: "daemon", Fatal: true, Summary: err.Error(), Details: advice}}
			}
			if err := printResult(diagnosis, retarget(checklist(diagnosis)), asJSON); err != nil {
				return err
			}
			if slices.ContainsFunc(diagnosis.Checks, func(check api.Check) bool { return check.Fatal }) {
				return exitCode(run.ExitFailed)
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&params.Model, "model", "m", "", "the `provider/model` to check")
	cmd.Flags().BoolVar(&params.Offline, "offline", false, "skip the test request to the provider")
	return jsonFlag(cmd, &asJSON)
}

func diagnose(cmd *cobra.Command, params api.DoctorParams) (api.Diagnosis, error) {
	c, err := sdk.Dial(cmd.Context(), clientOptions(cmd.CommandPath()))
	if err != nil {
		return api.Diagnosis{}, err
	}
	defer c.Close()
	return sdk.Call(cmd.Context(), c, api.DaemonDoctor, params)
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
