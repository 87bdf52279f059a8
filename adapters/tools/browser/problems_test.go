package browser

import (
	"net/http"
	"strings"
	"testing"
)

// lookUntil adds snapshots to what has been seen, until the last of the wanted parts is there.
func (v *visitor) lookUntil(seen string, parts ...string) string {
	v.t.Helper()
	for _, part := range parts {
		for looks := 0; !strings.Contains(seen, part); looks++ {
			if looks == 300 {
				v.t.Fatalf("want %q in:\n%.3000s", part, seen)
			}
			seen += "\n" + v.look()
		}
	}
	return seen
}

func TestProblemsAreReportedOnce(t *testing.T) {
	v := visit(t, map[string]any{
		"/": `<meta http-equiv="Content-Security-Policy" content="img-src 'none'"><p>Shop</p>
<script src="/gone.js"></script>
<script>console.log("chatter"); console.warn("chatter"); console.error("%s has %d items", "cart", 3, {id: 7}, new Error("why"))</script>
<script>null.total</script>
<script>Promise.reject(new RangeError("late")); fetch("/api?token=sesame", {method: "POST"}); fetch("/cut").catch(() => {})
const stop = new AbortController(); fetch("/aborted", {signal: stop.signal}).catch(() => {}); stop.abort(); fetch("/fine")</script>
<img src="/picture"><button id=buy onclick="throw 'sold out'">Buy</button>`,
		"/gone.js": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) },
		"/fine":    "fine",
		"/aborted": "fine",
		"/api":     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"/cut":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	})
	wanted := []string{
		"Failed request (HTTP 404): GET " + v.site.URL + "/gone.js\n",
		"Console error: cart has 3 items {id: 7} Error: why, at line 3 of " + v.site.URL + "/\n",
		"Uncaught TypeError: Cannot read properties of null (reading 'total'), at line 4 of " + v.site.URL + "/\n",
		"Uncaught (in promise) RangeError: late, at line 5",
		"Failed request (HTTP 500): POST " + v.site.URL + "/api?[redacted]\n",
		"Failed request (net::ERR_",
		"): GET " + v.site.URL + "/cut\n",
		"Content Security Policy",
	}
	seen := v.lookUntil(v.goTo("/"), wanted...)
	seen = v.lookUntil(seen+v.press("#buy"), "Uncaught sold out") + v.look()
	for _, part := range append(wanted, "sold out", "gone.js", "/api") {
		if strings.Count(seen, part) != 1 {
			t.Errorf("want %q once in:\n%s", part, seen)
		}
	}
	lacks(t, seen, "chatter", "sesame", "favicon", "/aborted", "/fine", "times)")
}

func TestProblemsAreBoundedAndHoldNoSecret(t *testing.T) {
	v := visit(t, map[string]any{"/": `<script>
const secret = "pass?word@1"
for (let i = 0; i < 3; i++) console.error("again")
console.error("typed", secret, {long: "x".repeat(45) + secret + "y".repeat(100)})
console.error("http://site.test/" + secret)
console.error("z".repeat(1000))
console.error("z".repeat(1000000))
for (let i = 0; i < 500; i++) console.error("flood", i)
</script>`})
	v.secrets.add("pass?word@1")
	seen := v.lookUntil(v.goTo("/"), "more errors or failed requests.")
	has(t, seen, "(3 times)", "typed [redacted] {long: …}", "site.test/[redacted]", "zzz…\n", "too long to show", "flood 4,")
	lacks(t, seen, "pass", "word@", "flood 5,", strings.Repeat("z", maxProblemBytes))
}
