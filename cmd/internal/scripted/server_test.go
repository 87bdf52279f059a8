package scripted

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func start(t testing.TB, script func(*Request) Reply) *Server {
	t.Helper()
	server, err := Start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func post(t testing.TB, url string, read func(*http.Response)) {
	t.Helper()
	resp, err := http.Post(url, "application/json", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	read(resp)
}

func TestSequenceEnds(t *testing.T) {
	server := start(t, Sequence(Reply{Status: 429, Body: "slow", Header: map[string]string{"Retry-After": "1"}}))
	for _, want := range []string{"429 Too Many Requests 1 slow", "400 Bad Request  {"} {
		post(t, server.URL+"/v1/messages", func(resp *http.Response) {
			body, _ := io.ReadAll(resp.Body)
			if got := resp.Status + " " + resp.Header.Get("Retry-After") + " " + string(body); !strings.HasPrefix(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestThePathNamesTheWire(t *testing.T) {
	server := start(t, func(r *Request) Reply { return Reply{Status: 200, Body: string(r.Wire) + " " + r.Path} })
	for wire, path := range map[Wire]string{Anthropic: "/a/v1/messages", Chat: "/b/chat/completions", Responses: "/c/responses"} {
		post(t, server.URL+path+"?q=1", func(resp *http.Response) {
			if body, _ := io.ReadAll(resp.Body); string(body) != string(wire)+" "+path {
				t.Errorf("%s gave %s", path, body)
			}
		})
	}
}

func TestPaceHoldAndDone(t *testing.T) {
	hold, done := make(chan struct{}), make(chan struct{})
	deltas := 0
	server := start(t, Sequence(Reply{
		Text: "aébz", DeltaSize: 2, Pace: time.Microsecond, Hold: hold,
		Done: func() { close(done) },
	}))
	post(t, server.URL+"/chat/completions", func(resp *http.Response) {
		lines := bufio.NewScanner(resp.Body)
		for lines.Scan() {
			if strings.Contains(lines.Text(), `"delta":{"content":`) {
				deltas++
			}
			if strings.Contains(lines.Text(), `"bz"`) {
				break
			}
		}
		select {
		case <-done:
			t.Fatal("done while held")
		case hold <- struct{}{}:
		}
		<-done
	})
	if deltas != 2 {
		t.Errorf("%d deltas", deltas)
	}
}

func BenchmarkFiftyThousandDeltas(b *testing.B) {
	reply := Reply{Text: strings.Repeat("word ", 50_000), DeltaSize: 5}
	server := start(b, func(*Request) Reply { return reply })
	for b.Loop() {
		post(b, server.URL+"/chat/completions", func(resp *http.Response) { _, _ = io.Copy(io.Discard, resp.Body) })
	}
}
