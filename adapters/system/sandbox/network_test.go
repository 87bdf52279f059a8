package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/engine/tool"
)

// hostSite serves on this machine's loopback, and returns the port.
func hostSite(t *testing.T) int {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "outside") }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

func TestEachCommandMeetsItsOwnGate(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	for name, curl := range map[string]string{"through the proxy": "curl -sf --noproxy ''", "at a listed port": "curl -sf"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := confined(t)
			port := hostSite(t)
			fetch := fmt.Sprint(curl, " localhost:", port)
			f.policy.Network.Allowed = []netpolicy.HostPattern{{Host: "localhost", Port: port}}
			gates := make(chan context.Context, 1)
			f.policy.Network.Gate = func(ctx context.Context, r tool.HostRequest) error {
				if r.Host != "localhost" || r.Port != port || !r.Private || !r.Listed {
					t.Errorf("%+v", r)
				}
				gates <- ctx
				return nil
			}
			f.outside("mkfifo go answer")
			f.works("(read <go; " + fetch + " >answer; sleep 300) &")

			f.policy.Network.Gate = func(context.Context, tool.HostRequest) error { return errors.New("no") }
			f.prints(fetch+" || echo refused; echo >go; cat answer", "refused\noutside")
			first := <-gates
			if first.Err() != nil {
				t.Error("the gate ended before the command's last process")
			}
			f.pool.End(f.owner)
			if first.Err() == nil || len(f.sandbox.hostPorts.ports) > 0 {
				t.Error("the gate or the port outlived the command")
			}
		})
	}
}

func TestTheSandboxsOwnServerComesFirst(t *testing.T) {
	t.Parallel()
	need(t, "curl", "perl")
	f := confined(t)
	port := hostSite(t)
	var asked atomic.Int32
	f.policy.Network.Gate = func(context.Context, tool.HostRequest) error {
		asked.Add(1)
		return nil
	}
	f.fails(fmt.Sprint("curl -s localhost:", port))
	server, _ := f.begin(fmt.Sprintf(`exec perl -MIO::Socket -e '$|=1; $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:%d",
		Listen => 5, ReuseAddr => 1) or die;
		print "up"; while ($c = $s->accept) { while (<$c>) { last if /^\r/ } print $c "HTTP/1.0 200 OK\r\n\r\ninside"; close $c }'`, port))
	both := fmt.Sprintf("curl -s localhost:%[1]d; curl -s --noproxy '' localhost:%[1]d", port)
	f.prints(both, "insideinside")
	f.policy.Network.Allowed = []netpolicy.HostPattern{{Host: "localhost", Port: port}}
	f.prints(both, "insideinside")
	if asked.Load() != 0 {
		t.Error("the gate was asked")
	}
	_, _ = stop(server)
	f.prints(both, "outsideoutside")
}

func TestLendingFollowsNoLinkOutOfTheCaches(t *testing.T) {
	f := newFixtureIn(t, t.TempDir())
	f.write("go/pkg/mod/cache/download/a.test/!m/@v/v1.0.0.zip", "archive")
	f.write("go/pkg/mod/cache/download/b.test/m/@v/v1.0.0.zip", "archive")
	f.write("work/go.sum", "a.test/M v1.0.0 h1:x\r\nb.test/m v1.0.0 h1:x\r\n")
	f.outside("mkdir -p ~/elsewhere ~/caches/" + goDownloads + " && ln -s ~/elsewhere ~/caches/" + goDownloads + "/b.test")
	readGoSettings([]string{"HOME=" + f.home}).lend(f.home+"/caches", []string{f.work})
	if got := f.outside("ls ~/elsewhere; cat ~/caches/" + goDownloads + "/a.test/*/@v/*"); got != "archive" {
		t.Error(got)
	}
}

func TestGoSettingsComeFromVariablesAndThenTheFile(t *testing.T) {
	f := newFixtureIn(t, t.TempDir())
	f.write("env", "GOPATH=/a:/b\nGOFLAGS=-mod=mod\nGOPROXY=https://a.test|http://localhost:3000/x,direct\n")
	got := readGoSettings([]string{"GOENV=" + f.home + "/env", "GOFLAGS=-race"})
	local := []netproxy.Target{{Host: "localhost", Port: 3000}}
	if got.modules != "/a/pkg/mod" || got.flags != "-race" || !slices.Equal(localTargets(got.proxy), local) {
		t.Errorf("%+v", got)
	}
}

func TestProfileOpensOnlyTheProxyAndListedPorts(t *testing.T) {
	s := starter{policy: Policy{Network: netproxy.Access{
		Allowed: []netpolicy.HostPattern{{Host: "a.test"}, {Host: "127.0.0.1", Port: 5432}, {Host: "localhost", Port: 22}},
		Denied:  []netproxy.Denial{{HostPattern: netpolicy.HostPattern{Below: true, Port: 22}}},
	}}}
	want := `(allow network-outbound (remote ip "localhost:5432"))
(deny network-outbound (remote ip "localhost:22"))
(allow network-outbound (remote ip "localhost:4000"))
`
	if got := s.networkRules(4000); got != want {
		t.Error(got)
	}
}

func FuzzDownloadNames(f *testing.F) {
	f.Add("a.test/m v1.0.0/go.mod h1:x\n../.. v1.0.0")
	f.Fuzz(func(t *testing.T, text string) {
		localTargets(text)
		for _, name := range downloadNames(text) {
			if !filepath.IsLocal(name) || !strings.Contains(name, "/@v/") {
				t.Error(name)
			}
		}
	})
}
