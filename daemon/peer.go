package daemon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/server"
	"github.com/luc-harness/luc/rpc/wire"
)

// peer is how a client's process differs from the daemon's, as the system shows it.
type peer struct {
	// traits are its priority and limits, encoded. They are empty if they are the daemon's.
	traits string
	// shortfall names what the client has and the daemon may be unable to give.
	shortfall string
	// view is nil if it sees the daemon's files.
	view *proc.View
}

func inspectPeer(pid int) peer {
	p := peer{view: proc.ViewOf(pid)}
	own, ownErr := proc.TraitsOf(os.Getpid())
	theirs, err := proc.TraitsOf(pid)
	if pid != 0 && ownErr == nil && err == nil {
		p.traits = theirs.Encode(own)
		p.shortfall = own.Shortfall(theirs)
	}
	return p
}

// withTraits returns an environment whose programs inherit from the client.
func (p peer) withTraits(env environment) environment {
	if env[proc.TraitsVariable] == p.traits {
		return env
	}
	marked := environment{}
	maps.Copy(marked, env)
	marked[proc.TraitsVariable] = p.traits
	return marked
}

// onDemand reports whether some client started the daemon in passing. One that the
// user started has its priority and limits on purpose, and its shell's variables.
func (h *host) onDemand() bool {
	for name := range h.env {
		if name != "PWD" && !wire.DaemonKeeps(name) {
			return false
		}
	}
	return h.options.idleExit
}

func (c *client) shortfallNotices() []string {
	if c.peer.shortfall == "" {
		return nil
	}
	fix := "`luc daemon stop` lets your next command start one without that"
	if c.host.onDemand() {
		fix = "it is busy, and will be replaced once it is idle, or now by `luc daemon stop`"
	}
	return []string{fmt.Sprintf("the running daemon (pid %d) was started with %s, which your commands may inherit; %s", os.Getpid(), c.peer.shortfall, fix)}
}

// refuseOtherFiles is for a client in another mount namespace or a chroot. Unless
// a method only reads the log or stops something, the places that it is about must
// be the same to the client and the daemon.
func (c *client) refuseOtherFiles(r server.Router) {
	if c.peer.view == nil {
		return
	}
	harmless := []string{
		api.Initialize.Name, api.Discover.Name, api.DaemonStatus.Name, api.DaemonStop.Name, api.DaemonSubscribe.Name,
		api.SessionGet.Name, api.SessionList.Name, api.SessionSearch.Name, api.SessionEvents.Name, api.SessionAttach.Name, api.SessionDetach.Name,
		api.TurnCancel.Name, api.ApprovalList.Name, api.TaskList.Name, api.TaskOutput.Name, api.TaskStop.Name, api.CronList.Name,
	}
	for name, handle := range r {
		if slices.Contains(harmless, name) {
			continue
		}
		r[name] = func(call *server.Call, params json.RawMessage) (any, error) {
			for _, place := range c.placesOf(params) {
				if err := c.checkSame(place); err != nil {
					return nil, err
				}
			}
			return handle(call, params)
		}
	}
}

// placesOf returns the files and directories that a call is about.
func (c *client) placesOf(params json.RawMessage) []string {
	var named struct {
		api.SessionRef
		api.Permissions
		Cwd  string `json:"cwd"`
		Path string `json:"path"`
	}
	_ = json.Unmarshal(params, &named) // the handler reports bad parameters
	places := append([]string{named.Path, named.Cwd}, named.AddDirs...)
	if named.SessionID != "" {
		s, _ := c.host.summaryOf(named.SessionID) // and a session that is not there
		return append(places, s.Cwd, s.Workspace)
	}
	if _, workspace, err := c.caller.locate(named.Cwd); err == nil {
		places = append(places, workspace)
	}
	return append(places, cmp.Or(named.Cwd, c.caller.cwd, "/"))
}

func (c *client) checkSame(place string) error {
	if place == "" {
		return nil
	}
	if !filepath.IsAbs(place) {
		place = filepath.Join("/", c.caller.cwd, place)
	}
	different := c.peer.view.Difference(filepath.Clean(place))
	if target, err := filepath.EvalSymlinks(place); err == nil && different == "" {
		different = c.peer.view.Difference(target)
	}
	if different == "" {
		return nil
	}
	return api.Errorf(api.CodeForbidden, "this client and the luc daemon (pid %d) are in different mount namespaces (a container or chroot), and %s is not the same to both, "+
		"so the daemon would work on other files than yours; set LUC_HOME to a folder of this client's own, which gives it its own daemon", os.Getpid(), different)
}
