package provider

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// onBothWires runs bench against a server on loopback, whose work is counted too.
func onBothWires(b *testing.B, handler func(delta, end string) http.HandlerFunc, bench func(*testing.B, model.Provider)) {
	b.Run("anthropic", func(b *testing.B) {
		delta := "event: content_block_delta\n" + Events(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"word "}}`)
		root := Serve(b, handler(delta, Events(`{"type":"message_stop"}`))).Base.String()
		bench(b, choose(b, newPool(b), "ANTHROPIC_BASE_URL="+root, anthropicKey).Provider)
	})
	b.Run("chat", func(b *testing.B) {
		delta := Events(`{"id":"chatcmpl-0123456789","object":"chat.completion.chunk","created":1700000000,"model":"some-model",` +
			`"choices":[{"index":0,"delta":{"content":"word "},"finish_reason":null}]}`)
		root := Serve(b, handler(delta, Events("[DONE]"))).Base.String()
		bench(b, choose(b, newPool(b), "OPENAI_BASE_URL="+root).Provider)
	})
}

// longRequest has 0.5 MB of history in 400 messages, and 20 KB of prompt and tools.
func longRequest() model.Request {
	req := Request(User("go"))
	req.System = strings.Repeat("Be careful.\n", 500)
	for i := range 12 {
		schema := `{"type":"object","properties":{` + strings.Repeat(`"path":{"type":"string","description":"Which file to read."},`, 8) + `"n":{}}}`
		req.Tools = append(req.Tools, api.ToolSpec{Name: fmt.Sprint("T", i), Description: strings.Repeat("Reads. ", 100), InputSchema: []byte(schema)})
	}
	for i := range 200 {
		id := fmt.Sprint("call_", i)
		req.Messages = append(req.Messages, Assistant(Call(id, "Read", `{"path":"a.go"}`)), Result(id, strings.Repeat("a line of a file\n", 135)))
	}
	return req
}

func repeat(b *testing.B, provider model.Provider, req model.Request) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := provider.Stream(b.Context(), req, Quiet{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRound(b *testing.B) {
	short := func(delta, end string) http.HandlerFunc { return Answer(delta + end) }
	onBothWires(b, short, func(b *testing.B, provider model.Provider) { repeat(b, provider, longRequest()) })
}

func BenchmarkDeltas(b *testing.B) {
	const deltas = 50_000
	long := func(delta, end string) http.HandlerFunc {
		body := []byte(strings.Repeat(delta, deltas) + end)
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }
	}
	onBothWires(b, long, func(b *testing.B, provider model.Provider) {
		repeat(b, provider, Request(User("go")))
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*deltas), "ns/delta")
	})
}

type arrival struct {
	Quiet
	*sync.WaitGroup
}

func (a arrival) Delta(api.DeltaKind, string) { a.Done() }

// BenchmarkWaiting reports what a request holds, at both ends, once it is sent.
func BenchmarkWaiting(b *testing.B) {
	const requests = 1000
	inUse := func() float64 {
		runtime.GC()
		runtime.GC() // the second empties the pools
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc + stats.StackInuse)
	}
	held := func(delta, _ string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_, _ = io.WriteString(w, delta)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}
	onBothWires(b, held, func(b *testing.B, provider model.Provider) {
		req, peak := longRequest(), 0.0
		for b.Loop() {
			ctx, cancel := context.WithCancel(b.Context())
			var running, arrived sync.WaitGroup
			before := inUse()
			for range requests { // one after another, because they share their messages
				arrived.Add(1)
				running.Go(func() { _, _ = provider.Stream(ctx, req, arrival{WaitGroup: &arrived}) })
				arrived.Wait()
			}
			peak = max(peak, inUse()-before)
			cancel()
			running.Wait()
		}
		b.ReportMetric(peak/requests/1024, "KiB/request")
	})
}
