package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// These are the names of the inspector's tabs.
const (
	turnTab        = "turn"
	contextTab     = "context"
	toolsTab       = "tools"
	tasksTab       = "tasks"
	extensionsTab  = "extensions"
	diagnosticsTab = "diagnostics"
	// viewTabPrefix and the id of an extension's view name that view's tab.
	viewTabPrefix = "view:"
)

// inspector is the pane that shows what lies behind the conversation.
type inspector struct {
	conn    *ui.Connection
	term    *ui.Terminal
	session *sessionState
	catalog *catalog

	open bool
	tab  string
	// scroll is the index of the first line in view.
	scroll int
	// content holds the lines of the tab that contentTab names.
	content    []string
	contentTab string

	lastTurn api.TurnEnded
	tools    []string
	// undrawnSince is when the oldest event arrived that no frame has shown yet.
	undrawnSince time.Time
	// drawDelay is the latest time from an event to its frame, and maxDrawDelay the turn's longest.
	drawDelay, maxDrawDelay time.Duration
}

func (in *inspector) observe(payload api.Payload, arrived time.Time) {
	if in.undrawnSince.IsZero() {
		in.undrawnSince = arrived
	}
	switch p := payload.(type) {
	case api.TurnStarted:
		if !p.Immediate {
			in.tools = p.Tools
			in.maxDrawDelay = 0
		}
	case api.TurnEquipped:
		in.tools = p.Tools
	case api.TurnEnded:
		if p.Requests > 0 {
			in.lastTurn = p
		}
	}
}

func (in *inspector) frameDrawn() {
	if in.undrawnSince.IsZero() {
		return
	}
	in.drawDelay = time.Since(in.undrawnSince)
	in.maxDrawDelay = max(in.maxDrawDelay, in.drawDelay)
	in.undrawnSince = time.Time{}
}

func (in *inspector) tabs() []string {
	tabs := []string{turnTab, contextTab, toolsTab, tasksTab, extensionsTab, diagnosticsTab}
	for _, view := range in.catalog.runtime.Views {
		tabs = append(tabs, viewTabPrefix+view.ID)
	}
	return tabs
}

// viewOf returns the extension's view that a tab shows, or the zero View.
func (in *inspector) viewOf(tab string) api.View {
	for _, view := range in.catalog.runtime.Views {
		if viewTabPrefix+view.ID == tab {
			return view
		}
	}
	return api.View{}
}

// atSide reports whether the inspector belongs to the right of the frame's other parts, and not below them.
func (in *inspector) atSide() bool {
	position := in.catalog.runtime.UI.InspectorPosition
	return position == "right" && in.term.Width >= 80 || position == "auto" && in.term.Width >= 160
}

// mainWidth returns the width that the inspector leaves for the frame's other parts.
func (in *inspector) mainWidth() int {
	if in.open && in.atSide() {
		return in.term.Width * 3 / 5
	}
	return in.term.TextWidth()
}

func (in *inspector) contentWidth() int {
	if in.atSide() {
		return in.term.Width - in.mainWidth() - 5
	}
	return in.term.TextWidth() - 2
}

// press handles a key, and reports whether it was for the inspector. Left and right
// belong to the composer while there is a draft.
func (in *inspector) press(name string, hasDraft bool) (cmd tea.Cmd, taken bool) {
	const scrollLines = 5
	switch {
	case name == "ctrl+t":
		in.open = !in.open
		return in.loadTab(), true
	case !in.open:
		return nil, false
	case name == "left" && !hasDraft:
		return in.moveTab(-1), true
	case name == "right" && !hasDraft:
		return in.moveTab(1), true
	case name == "pgup":
		in.scrollBy(-scrollLines)
		return nil, true
	case name == "pgdown":
		in.scrollBy(scrollLines)
		return nil, true
	}
	actions := in.viewOf(in.tab).Actions
	for _, action := range actions {
		if actionKey(actions, action) == name {
			params := api.PerformParams{SessionRef: in.session.ref(), Action: action.Action}
			return ui.Fetch(in.conn, api.ActionPerform, params, func(api.ActionResult) tea.Cmd { return in.loadTab() }), true
		}
	}
	return nil, false
}

// actionKey returns the key for one of a view's actions. A shortcut that would be typed
// as text is replaced by alt and the action's number.
func actionKey(all []api.ViewAction, action api.ViewAction) string {
	if strings.Contains(action.Shortcut, "+") {
		return strings.ToLower(action.Shortcut)
	}
	index := slices.IndexFunc(all, func(other api.ViewAction) bool { return other.ID == action.ID })
	return fmt.Sprint("alt+", index+1)
}

func (in *inspector) scrollBy(lines int) { in.scroll = max(min(in.scroll+lines, len(in.content)-1), 0) }

func (in *inspector) moveTab(by int) tea.Cmd {
	tabs := in.tabs()
	current := max(slices.Index(tabs, in.tab), 0)
	return in.openTab(tabs[(current+by+len(tabs))%len(tabs)])
}

func (in *inspector) openTab(tab string) tea.Cmd {
	in.open = true
	in.tab = tab
	in.scroll = 0
	return in.loadTab()
}

// loadTab asks the daemon for what the current tab shows, if the inspector is open.
func (in *inspector) loadTab() tea.Cmd {
	if !in.open {
		return nil
	}
	if id, isView := strings.CutPrefix(in.tab, viewTabPrefix); isView {
		return loadContent(in, api.ViewRender, api.RenderParams{SessionRef: in.session.ref(), ViewID: id}, in.viewLines)
	}
	switch in.tab {
	case contextTab:
		return loadContent(in, api.SessionContext, api.ContextParams{SessionID: in.session.ID}, func(breakdown api.Breakdown) []string {
			return ui.SafeLines(render.Breakdown(breakdown))
		})
	case tasksTab:
		return loadContent(in, api.TaskList, in.session.ref(), func(list api.Tasks) []string {
			slices.Reverse(list.Tasks)
			return linesOf(list.Tasks, render.Task)
		})
	case extensionsTab:
		return loadContent(in, api.MCPList, api.ServerParams{RuntimeParams: in.catalog.params()}, in.extensionLines)
	case diagnosticsTab:
		return loadContent(in, api.RuntimeInspect, in.catalog.params(), func(runtime api.Runtime) []string {
			return ui.HardWrap(linesOf(runtime.Diagnostics, api.Diagnostic.String), in.contentWidth())
		})
	}
	return in.catalog.reloadRuntime() // The other tabs are drawn from events, but the list of views may have changed.
}

// loadContent makes a call and shows its result or its error, unless the user has moved to another tab.
func loadContent[P, R any](in *inspector, method api.Method[P, R], params P, draw func(R) []string) tea.Cmd {
	tab := in.tab
	return ui.Request(in.conn, method, params, func(result R, err error) tea.Cmd {
		if in.tab != tab {
			return nil
		}
		in.contentTab = tab
		if err != nil {
			in.content = paint.Wrap(err.Error(), in.contentWidth())
		} else {
			in.content = draw(result)
		}
		return nil
	})
}

func (in *inspector) viewLines(rendered api.Rendered) []string {
	lines := in.term.Style.Markdown(rendered.Text, in.contentWidth())
	for _, action := range rendered.View.Actions {
		help := actionKey(rendered.View.Actions, action) + ": " + action.Label
		lines = append(lines, in.term.Style.Paint(paint.Muted, render.Line(help, 100)))
	}
	return lines
}

func (in *inspector) extensionLines(list api.Servers) []string {
	lines := linesOf(list.Servers, render.Server)
	for _, asset := range in.catalog.runtime.Assets {
		if asset.Layer != api.BuiltIn && asset.Kind != api.KindServer {
			lines = append(lines, ui.SafeLines(render.Asset(asset))...)
		}
	}
	return lines
}

func linesOf[T any](values []T, describe func(T) string) []string {
	var lines []string
	for _, value := range values {
		lines = append(lines, ui.SafeLines(describe(value))...)
	}
	return lines
}

func (in *inspector) timingLines() []string {
	row := func(label string, ms float64) string { return fmt.Sprintf("%-10s%10s", label, render.Duration(ms)) }
	timing := in.lastTurn.Timing
	return []string{
		fmt.Sprintf("The last turn: %s, %s", render.Duration(timing.TotalMS()), ui.Plural(in.lastTurn.Requests, "request")),
		render.Bill(in.lastTurn.Bill),
		row("transport", timing.TransportMS),
		row("model", timing.ModelMS),
		row("approval", timing.ApprovalMS),
		row("tool", timing.ToolMS),
		row("hook", timing.HookMS),
		row("harness", timing.HarnessMS),
		row("rendering", in.drawDelay.Seconds()*1000) + " from event to frame; at most " + render.Duration(in.maxDrawDelay.Seconds()*1000),
	}
}

// lines draws the inspector in at most so many rows.
func (in *inspector) lines(rows int) []string {
	style := in.term.Style
	width := in.contentWidth()
	lines := append(ui.HardWrap([]string{in.tabBar()}, width), ui.FirstN(in.visibleContent(), rows)...)
	if len(lines) > rows && rows > 1 {
		lines = append(lines[:rows-1], style.Paint(paint.Muted, "… pgdown"))
	}
	for i, line := range lines {
		lines[i] = style.Paint(paint.Line, "│ ") + ui.Clip(line, width)
	}
	return ui.FirstN(lines, rows)
}

func (in *inspector) tabBar() string {
	style := in.term.Style
	var labels []string
	for _, tab := range in.tabs() {
		label := render.Line(cmp.Or(in.viewOf(tab).Title, strings.TrimPrefix(tab, viewTabPrefix)), 24)
		if tab == in.tab {
			labels = append(labels, style.Bold(style.Paint(paint.Accent, "["+label+"]")))
		} else {
			labels = append(labels, style.Paint(paint.Muted, label))
		}
	}
	return strings.Join(labels, " ")
}

// visibleContent returns the current tab's lines from the scroll position on.
func (in *inspector) visibleContent() []string {
	switch in.tab {
	case turnTab:
		in.contentTab = turnTab
		in.content = in.timingLines()
	case toolsTab:
		in.contentTab = toolsTab
		in.content = paint.Wrap(cmp.Or(strings.Join(in.tools, ", "), "They are known once a turn has started."), in.contentWidth())
	}
	switch {
	case in.contentTab != in.tab:
		return []string{"…"}
	case len(in.content) == 0:
		return []string{"None."}
	}
	return in.content[min(in.scroll, len(in.content)):]
}
