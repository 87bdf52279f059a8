package resolve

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
	// NotifierOwner owns the processes of notify.command, which is the user's own and may answer approvals.
	NotifierOwner = "notify"
)

// notifier returns what runs the user's notify.command, or nil if there is none.
// The news reaches the command as variables, so it cannot become shell syntax.
func (res *Resolved) notifier() func(api.Session, string) {
	command := res.Settings.Notify.Command
	if command == "" {
		return nil
	}
	r := res.resolver
	environ := res.Providers.Environ
	return func(s api.Session, news string) {
		variables := []string{
			"LUC_SESSION_ID=" + s.ID,
			"LUC_SESSION_STATUS=" + string(s.Status),
			"LUC_SESSION_NAME=" + s.Name,
			"LUC_SESSION_STATE=" + string(s.State()),
			"LUC_MESSAGE=" + cmp.Or(s.Name, s.ID) + ": " + news,
		}
		if w := s.Waiting; w != nil {
			variables = append(variables, "LUC_WAITING_KIND="+string(w.Kind), "LUC_WAITING_ID="+w.ID, "LUC_WAITING_FOR="+w.What)
		}
		cmd := tool.Command{
			Path:   "/bin/sh",
			Args:   []string{"sh", "-c", command},
			Dir:    "/",
			Umask:  disk.DefaultUmask,
			Output: io.Discard,
			Env:    slices.Concat(environ(), variables),
		}
		go func() {
			if exit, err := runNotifier(r.Processes, cmd); err != nil || exit.Code != 0 {
				r.Log.Warn().Err(err).Int("exit_code", exit.Code).Msg("notify.command failed")
			}
		}()
	}
}

func runNotifier(processes *proc.Pool, cmd tool.Command) (tool.Exit, error) {
	ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
	defer cancel()
	process, err := processes.For(proc.Owner{Session: NotifierOwner}).Start(cmd)
	if err != nil {
		return tool.Exit{}, err
	}
	return process.Wait(ctx)
}
