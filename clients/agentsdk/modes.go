package agentsdk

import (
	"cmp"
	"context"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// Claude Code's names for the modes that luc calls auto and, with approvals denied, default.
const (
	modeBypass  api.PermissionMode = "bypassPermissions"
	modeDontAsk api.PermissionMode = "dontAsk"
)

// modeState is what the conversation knows of the permission mode. The mode of the command line
// is an option of each turn, so that it ends with the process. Once the session's own mode is
// changed, by the program, a terminal or an approved plan, the turns follow that.
type modeState struct {
	// original is the session's own mode at the start, and session is that mode now.
	original, session api.PermissionMode
	dontAsk           bool
	// changed says that the program has changed the session's mode.
	changed     bool
	allowBypass bool
}

func newModeState(session api.Session, option api.PermissionMode, allowBypass bool) modeState {
	own := session.PermissionMode
	if session.Approvals == api.ApprovalsDeny {
		own = modeDontAsk
	}
	mode, approvals := cmp.Or(option, own).Canonical()
	return modeState{original: own, session: own, dontAsk: approvals == api.ApprovalsDeny, allowBypass: allowBypass || mode == api.ModeAuto}
}

// lucMode returns the mode that a program means. Claude Code's auto has a classifier decide
// about each call, while luc's allows them all, so it becomes the mode that asks.
func (c *conversation) lucMode(mode api.PermissionMode) api.PermissionMode {
	if !strings.EqualFold(string(mode), string(api.ModeAuto)) {
		return mode
	}
	c.notice("luc has no classifier for the permission mode auto, so the mode is default")
	return api.ModeDefault
}

// currentMode returns Claude Code's name for the mode of the next turn.
func (c *conversation) currentMode() api.PermissionMode {
	mode, _ := cmp.Or(c.options.PermissionMode, c.modes.session).Canonical()
	switch {
	case c.modes.dontAsk:
		return modeDontAsk
	case mode == api.ModeAuto:
		return modeBypass
	case mode == api.ModeAcceptEdits:
		return "acceptEdits"
	}
	return mode
}

// setMode changes the mode for the program, in a running turn too.
func (c *conversation) setMode(ctx context.Context, asked api.PermissionMode) error {
	asked = c.lucMode(asked)
	mode, approvals := asked.Canonical()
	switch {
	case mode == "":
		return invalid("set_permission_mode needs a mode")
	case mode == api.ModeAuto && !c.modes.allowBypass:
		return invalid("the mode bypassPermissions needs --allow-dangerously-skip-permissions at the start")
	}
	if _, err := sdk.Call(ctx, c.client, api.SessionUpdate, api.UpdateParams{SessionRef: c.ref(), PermissionMode: asked}); err != nil {
		return err
	}
	c.modes.changed = true
	c.followMode(api.SessionUpdated{PermissionMode: mode, Approvals: approvals})
	return nil
}

func (c *conversation) followMode(update api.SessionUpdated) {
	if update.PermissionMode != "" {
		c.options.PermissionMode = ""
		c.modes.session = update.PermissionMode
		c.modes.dontAsk = update.Approvals == api.ApprovalsDeny
	}
}

// restoreMode takes back the program's change of the session's mode, which must not widen what a later client may do.
func (c *conversation) restoreMode(ctx context.Context, session api.Session) error {
	if !c.modes.changed || session.Status != api.StatusIdle && session.PermissionMode != api.ModeAuto {
		return nil // The turn of another client is left in the mode that it runs in, unless that allows everything.
	}
	_, err := sdk.Call(ctx, c.client, api.SessionUpdate, api.UpdateParams{SessionRef: c.ref(), PermissionMode: c.modes.original})
	return err
}
