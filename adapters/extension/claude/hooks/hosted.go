package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// typeClient is that of a handler which a client hosts. No file can have it.
const typeClient = "client"

// Hosted returns the extension for a hook that a client hosts, or says what is wrong with that hook.
func Hosted(host string, hosted api.HostedHook, ask hook.AskClient) (hook.Extension, error) {
	ev, known := findEvent(hosted.Event)
	switch {
	case !known:
		return nil, fmt.Errorf("%.80q is no event that luc knows", hosted.Event)
	case !ev.isSupported():
		return nil, fmt.Errorf("luc never fires the event %s", ev.name)
	case hosted.OnFailure != "" && hosted.OnFailure != "block" && hosted.OnFailure != onFailureContinue:
		return nil, errors.New("on_failure is block or continue")
	}
	h := &handler{event: ev, path: "the client " + host, id: tool.Digest([]byte(host + "\x00" + hosted.ID))[:16]}
	h.Type = typeClient
	h.OnFailure = hosted.OnFailure
	if ev.isGuard() {
		h.OnFailure = cmp.Or(h.OnFailure, "block")
	}
	err := h.setTimeout()
	if hosted.TimeoutMS > 0 {
		h.timeout = time.Duration(min(hosted.TimeoutMS, maxTimeout.Milliseconds())) * time.Millisecond
	}
	if ev.subject != "" && err == nil {
		h.filter, err = newFilter(hosted.Matcher)
	}
	h.askClient = func(ctx context.Context, input []byte) (response, error) {
		answer, err := ask(ctx, api.HostRequest{Hook: hosted.ID, Input: input})
		if err == nil && answer.Error != "" {
			err = errors.New(answer.Error)
		}
		return response{stdout: string(answer.Output)}, err
	}
	return h.extension(), err
}
