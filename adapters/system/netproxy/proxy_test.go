package netproxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/engine/tool"
)

// fixture is a proxy for which every name leads to the loopback, or with an upstream proxy to nothing.
type fixture struct {
	t       *testing.T
	options Options
	// answer is the gate's, and upstream the client's proxy.
	answer   func(context.Context, tool.HostRequest) error
	upstream *url.URL
	proxy    *Proxy
	address  *url.URL

	mu  sync.Mutex
	log []string
}

func newFixture(t *testing.T, allowed ...string) *fixture {
	f := &fixture{t: t, answer: func(context.Context, tool.HostRequest) error { return nil }}
	for _, text := range allowed {
		pattern, err := netpolicy.ParseHostPattern(text)
		f.must(err)
		f.options.Allowed = append(f.options.Allowed, pattern)
	}
	f.options.Gate = func(ctx context.Context, r tool.HostRequest) error {
		request := fmt.Sprintf("gate %s private=%t listed=%t", r.Host, r.Private, r.Listed)
		f.record(strings.Join(append([]string{request}, r.Companions...), " +"))
		return f.answer(ctx, r)
	}
	f.options.Notice = f.record
	f.options.Routes = func() (Routes, error) {
		return Routes{Upstream: func(*url.URL) *url.URL { return f.upstream }, Resolve: f.resolve}, nil
	}
	return f
}

func (f *fixture) resolve(_ context.Context, host string) ([]netip.Addr, error) {
	f.record("lookup " + host)
	if f.upstream != nil {
		return nil, errors.New("no such host")
	}
	return LoopbackAddresses()[:1], nil
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) record(text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = append(f.log, text)
}

func (f *fixture) wantLog(want ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if strings.Join(f.log, "\n") != strings.Join(want, "\n") {
		f.t.Errorf("happened:\n%s\nwant:\n%s", strings.Join(f.log, "\n"), strings.Join(want, "\n"))
	}
	f.log = nil
}

func (f *fixture) start() *fixture {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	f.proxy = New(f.options)
	f.t.Cleanup(f.proxy.Close)
	f.address, err = url.Parse(f.proxy.Serve(listener))
	f.must(err)
	return f
}

func (f *fixture) send(request string) *net.TCPConn {
	conn, err := net.Dial("tcp", f.address.Host)
	f.must(err)
	f.t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, request)
	f.must(err)
	return conn.(*net.TCPConn)
}

// wantGet makes a plain request, and wants its status and body to start in some way.
func (f *fixture) wantGet(address, want string) {
	f.t.Helper()
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(f.address), DisableKeepAlives: true}}
	response, err := client.Get(address)
	f.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	f.must(err)
	if got := fmt.Sprint(response.StatusCode, " ", string(body)); !strings.HasPrefix(got, want) {
		f.t.Errorf("%s gave %q, want %q", address, got, want)
	}
}

// site serves the host and the target that it is asked for, and returns its port after a colon.
func site(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, r.Header.Get("Proxy-Authorization"), " at ", r.Host)
	}))
	t.Cleanup(server.Close)
	return server.URL[strings.LastIndex(server.URL, ":"):]
}

func TestARefusedNameIsNotLookedUp(t *testing.T) {
	f := newFixture(t)
	f.answer = func(context.Context, tool.HostRequest) error { return errors.New("the user said no") }
	f.start()
	const refusal = "luc's sandbox refused the connection to a.test:80: the user said no"
	f.wantGet("http://A.test./", "403 "+refusal)
	f.wantGet("http://a.test/", "403 "+refusal)
	f.wantLog("gate a.test private=false listed=false", refusal, "gate a.test private=false listed=false")

	status, err := bufio.NewReader(f.send("CONNECT pypi.org:443 HTTP/1.1\r\n\r\n")).ReadString('\n')
	if status != "HTTP/1.1 403 luc's sandbox refused the connection to pypi.org:443\r\n" {
		t.Error(status, err)
	}
	f.wantLog("gate pypi.org private=false listed=false +files.pythonhosted.org",
		"luc's sandbox refused the connection to pypi.org:443: the user said no")
}

func TestAPrivateAddressNeedsItsOwnYesOrAnExactEntry(t *testing.T) {
	port := site(t)
	f := newFixture(t, "*.wild.test", "exact.test")
	f.answer = func(_ context.Context, r tool.HostRequest) error {
		if r.Private && r.Host != "yes.wild.test" {
			return errors.New("no")
		}
		return nil
	}
	f.start()
	f.wantGet("http://exact.test"+port+"/?a;b=%", "200 /?a;b=% at exact.test")
	f.wantLog("gate exact.test private=false listed=true", "lookup exact.test")
	f.wantGet("http://yes.wild.test"+port, "200")
	f.wantLog("gate yes.wild.test private=false listed=true", "lookup yes.wild.test", "gate yes.wild.test private=true listed=false")
	f.wantGet("http://no.wild.test"+port, "403")
	f.wantGet("http://127.0.0.1"+port, "403")

	f = newFixture(t, "*.wild.test", "127.0.0.1"+port)
	f.options.Gate = nil
	f.start()
	f.wantGet("http://a.wild.test"+port, "200")
	f.wantGet("http://other.test"+port, "403")

	f = newFixture(t, "a.test")
	f.options.Denied = []Denial{{netpolicy.HostPattern{Host: "127.0.0.1"}, "a file"}}
	f.start().wantGet("http://a.test"+port, "403")
}

// greeter speaks first, and answers once the other side has finished. As a proxy, it does so in a tunnel.
func greeter(t *testing.T, asProxy bool) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go Accept(listener, func(conn net.Conn) {
		defer conn.Close()
		reader := bufio.NewReader(conn)
		greeting := "hello "
		if asProxy {
			request, err := http.ReadRequest(reader)
			if err != nil {
				return
			}
			greeting = "HTTP/1.1 200 OK\r\n\r\n" + request.Host + " says hello "
		}
		fmt.Fprint(conn, greeting)
		heard, _ := io.ReadAll(reader)
		fmt.Fprint(conn, string(heard))
	})
	return listener.Addr().String()
}

func TestATunnelCarriesEarlyBytesAndHalfCloses(t *testing.T) {
	talk := func(f *fixture, target, want string) {
		conn := f.send("CONNECT " + target + " HTTP/1.1\r\n\r\nearly")
		f.must(conn.CloseWrite())
		if got, err := io.ReadAll(conn); string(got) != "HTTP/1.1 200 OK\r\n\r\n"+want {
			t.Errorf("%q, %v", got, err)
		}
	}
	talk(newFixture(t).start(), greeter(t, false), "hello early")
	f := newFixture(t)
	f.upstream = &url.URL{Scheme: "http", Host: greeter(t, true)}
	talk(f.start(), "a.test:22", "a.test:22 says hello early")
}

func TestPlainRequestsGoThroughTheClientsProxy(t *testing.T) {
	f := newFixture(t)
	f.upstream = &url.URL{Scheme: "http", Host: "127.0.0.1" + site(t), User: url.UserPassword("a", "b")}
	f.start().wantGet("http://a.test/x", "200 http://a.test/xBasic YTpi at a.test")
}

func TestAQuestionLastsAsLongAsTheCommand(t *testing.T) {
	asked := make(chan context.Context)
	f := newFixture(t)
	f.answer = func(ctx context.Context, _ tool.HostRequest) error {
		asked <- ctx
		<-ctx.Done()
		return ctx.Err()
	}
	f.start()
	impatient := f.send("CONNECT a.test:443 HTTP/1.1\r\n\r\n")
	first := <-asked
	impatient.Close()
	f.send("CONNECT a.test:443 HTTP/1.1\r\n\r\n")
	if second := <-asked; second != first || first.Err() != nil {
		t.Error("the question belongs to a connection")
	}
	f.proxy.Close()
	<-first.Done()
	const gate = "gate a.test private=false listed=false"
	f.wantLog(gate, gate, "The command ended while its connection to a.test:443 was waiting for approval")
}

func TestBadRequestsReachNoGate(t *testing.T) {
	f := newFixture(t).start()
	for _, line := range []string{"GET /", "GET https://a.test/", "CONNECT a.test", "CONNECT a.test:0", "CONNECT 0x7f.1:80"} {
		status, err := bufio.NewReader(f.send(line + " HTTP/1.1\r\nHost: a.test\r\n\r\n")).ReadString('\n')
		if !strings.Contains(status, " 400 ") {
			t.Error(line, status, err)
		}
	}
	f.wantLog()
}

func TestThePasswordIsAskedForAndNotPassedOn(t *testing.T) {
	address := "http://localhost" + site(t)
	f := newFixture(t)
	f.options.Password = "secret"
	f.start().wantGet(address, "200 / at localhost")
	f.address.User = nil
	f.wantGet(address, "407")
}
