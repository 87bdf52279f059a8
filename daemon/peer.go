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
	"github.com/luc-harness/luc/daemon/methods"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

// peer is how a client's process differs from the daemon's, as the system shows it.
type peer struct {
	// traits are its priority and limits, encoded. They are empty if they are the daemon's.
	traits string
	// shortfall names what the client has and the daemon may be unable to give.
	shortfall string
	// view is nil if it sees the daemon's files.
	view *proc.MountView
}

func inspectPeer(pid int) peer {
	p := peer{view: proc.MountViewOf(pid)}
	own, ownErr := proc.TraitsOf(os.Getpid())
	theirs, err := proc.TraitsOf(pid)
	if pid != 0 && ownErr == nil && err == nil {
		p.traits = theirs.Encode(own)
		p.shortfall = own.Shortfall(theirs)
	}
	return p
}

// withTraits returns an environment whose programs inherit from the client.
func (p peer) withTraits(env map[string]string) map[string]string {
	if env[proc.TraitsVariable] == p.traits {
		return env
	}
	marked := map[string]string{}
	maps.Copy(marked, env)
	marked[proc.TraitsVariable] = p.traits
	return marked
}

func (p peer) shortfallNotices(onDemand bool) []string {
	if p.shortfall == "" {
		return nil
	}
	fix := "`luc daemon stop` lets your next command start one without that"
	if onDemand {
		fix = "it is busy, and will be replaced once it is idle, or now by `luc daemon stop`"
	}
	return []string{
		fmt.Sprintf("the running daemon (pid %d) was started with %s, which your commands may inherit; %s", os.Getpid(), p.shortfall, fix),
	}
}

// refuseOtherFiles is for a client in another mount namespace or a chroot. Unless
// a method only reads the log or stops something, the places that it is about must
// be the same to the client and the daemon.
func (p peer) refuseOtherFiles(r methods.Routes, sessions *session.Registry) {
	if p.view == nil {
		return
	}
	harmless := []string{
		api.Initialize.Name, api.Discover.Name, api.DaemonStatus.Name, api.DaemonStop.Name, api.DaemonSubscribe.Name,
		api.SessionGet.Name, api.SessionList.Name, api.SessionSearch.Name, api.SessionEvents.Name,
		api.SessionAttach.Name, api.SessionDetach.Name,
		api.TurnCancel.Name, api.ApprovalList.Name, api.TaskList.Name, api.TaskOutput.Name, api.TaskStop.Name, api.CronList.Name,
		api.TaskScreen.Name, api.TurnBackground.Name, api.UsageSum.Name, api.SessionOutput.Name, api.PromptList.Name, api.GroupCompare.Name,
	}
	for name, handle := range r.Router {
		if slices.Contains(harmless, name) {
			continue
		}
		r.Router[name] = func(call *server.Call, params json.RawMessage) (any, error) {
			client := r.Client()
			for _, place := range placesOf(client, sessions, params) {
				if err := p.checkSame(client, place); err != nil {
					return nil, err
				}
			}
			return handle(call, params)
		}
	}
}

// placesOf returns the files and directories that a call is about.
func placesOf(client session.ClientEnv, sessions *session.Registry, params json.RawMessage) []string {
	var named struct {
		api.SessionRef
		api.Permissions
		Cwd  string `json:"cwd"`
		Path string `json:"path"`
	}
	_ = json.Unmarshal(params, &named) // the handler reports bad parameters
	places := append([]string{named.Path, named.Cwd}, named.AddDirs...)
	if named.SessionID != "" {
		s, _ := sessions.Summary(named.SessionID) // and a session that is not there
		return append(places, s.Cwd, s.Workspace)
	}
	if place, err := resolve.Locate(client, named.Cwd); err == nil {
		places = append(places, place.Workspace)
	}
	return append(places, cmp.Or(named.Cwd, client.Cwd, "/"))
}

func (p peer) checkSame(client session.ClientEnv, place string) error {
	if place == "" {
		return nil
	}
	if !filepath.IsAbs(place) {
		place = filepath.Join("/", client.Cwd, place)
	}
	different := p.view.Difference(filepath.Clean(place))
	if target, err := filepath.EvalSymlinks(place); err == nil && different == "" {
		different = p.view.Difference(target)
	}
	if different == "" {
		return nil
	}
	return api.Errorf(api.CodeForbidden,
		"this client and the luc daemon (pid %d) are in different mount namespaces (a container or chroot), and %s is not the same to both, "+
			"so the daemon would work on other files than yours; set LUC_HOME to a folder of this client's own, which gives it its own daemon",
		os.Getpid(), different)
}
