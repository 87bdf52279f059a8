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
	session *session
	// original is the session's own mode at the start, and latest is that mode now.
	original, latest api.PermissionMode
	dontAsk          bool
	// changed says that the program has changed the session's mode.
	changed     bool
	allowBypass bool
}

// begin takes the modes of a session that has just been opened.
func (m *modeState) begin() {
	opened := m.session.opened.Session
	m.original = opened.PermissionMode
	if opened.Approvals == api.ApprovalsDeny {
		m.original = modeDontAsk
	}
	m.latest = m.original
	mode, approvals := cmp.Or(m.session.options.PermissionMode, m.original).Canonical()
	m.dontAsk = approvals == api.ApprovalsDeny
	m.allowBypass = m.allowBypass || mode == api.ModeAuto
}

// lucMode returns the mode that a program means. Claude Code's auto has a classifier decide
// about each call, while luc's allows them all, so it becomes the mode that asks.
func (m *modeState) lucMode(mode api.PermissionMode) api.PermissionMode {
	if !strings.EqualFold(string(mode), string(api.ModeAuto)) {
		return mode
	}
	m.session.notice("luc has no classifier for the permission mode auto, so the mode is default")
	return api.ModeDefault
}

// current returns Claude Code's name for the mode of the next turn.
func (m *modeState) current() api.PermissionMode {
	mode, _ := cmp.Or(m.session.options.PermissionMode, m.latest).Canonical()
	switch {
	case m.dontAsk:
		return modeDontAsk
	case mode == api.ModeAuto:
		return modeBypass
	case mode == api.ModeAcceptEdits:
		return "acceptEdits"
	}
	return mode
}

// set changes the mode for the program, in a running turn too.
func (m *modeState) set(ctx context.Context, asked api.PermissionMode) error {
	asked = m.lucMode(asked)
	mode, approvals := asked.Canonical()
	switch {
	case mode == "":
		return invalid("set_permission_mode needs a mode")
	case mode == api.ModeAuto && !m.allowBypass:
		return invalid("the mode bypassPermissions needs --allow-dangerously-skip-permissions at the start")
	}
	params := api.UpdateParams{SessionRef: m.session.ref(), PermissionMode: asked}
	if _, err := sdk.Call(ctx, m.session.client, api.SessionUpdate, params); err != nil {
		return err
	}
	m.changed = true
	m.follow(api.SessionUpdated{PermissionMode: mode, Approvals: approvals})
	return nil
}

func (m *modeState) follow(update api.SessionUpdated) {
	if update.PermissionMode != "" {
		m.session.options.PermissionMode = ""
		m.latest = update.PermissionMode
		m.dontAsk = update.Approvals == api.ApprovalsDeny
	}
}

// restore takes back the program's change of the session's mode, which must not widen what a later client may do.
func (m *modeState) restore(ctx context.Context, session api.Session) error {
	if !m.changed || session.Status != api.StatusIdle && session.PermissionMode != api.ModeAuto {
		return nil // The turn of another client is left in the mode that it runs in, unless that allows everything.
	}
	_, err := sdk.Call(ctx, m.session.client, api.SessionUpdate, api.UpdateParams{SessionRef: m.session.ref(), PermissionMode: m.original})
	return err
}
