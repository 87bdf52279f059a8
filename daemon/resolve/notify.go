package daemon

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	notifyTimeout = 10 * time.Second
	// notifierOwner owns the command, which is the user's own and may answer approvals.
	notifierOwner = "notify"
)

// notifier returns what runs the user's notify.command, or nil if there is none.
// The news reaches the command as variables, so it cannot become shell syntax.
func (s *services) notifier(command string, environ func() []string) func(api.Session, string) {
	if command == "" {
		return nil
	}
	return func(session api.Session, news string) {
		cmd := tool.Command{Path: "/bin/sh", Args: []string{"sh", "-c", command}, Dir: "/", Umask: disk.DefaultUmask, Output: io.Discard, Env: slices.Concat(environ(), []string{
			"LUC_SESSION_ID=" + session.ID,
			"LUC_SESSION_STATUS=" + string(session.Status),
			"LUC_MESSAGE=" + cmp.Or(session.Name, session.ID) + ": " + news,
		})}
		go func() {
			if exit, err := s.runBriefly(cmd); err != nil || exit.Code != 0 {
				s.log.Warn().Err(err).Int("exit_code", exit.Code).Msg("notify.command failed")
			}
		}()
	}
}

func (s *services) runBriefly(cmd tool.Command) (tool.Exit, error) {
	ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
	defer cancel()
	process, err := s.processes.For(proc.Owner{Session: notifierOwner}).Start(cmd)
	if err != nil {
		return tool.Exit{}, err
	}
	return process.Wait(ctx)
}
