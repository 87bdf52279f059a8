package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	// maxProblems is how many different problems one result lists. The first are kept, since they tend to cause the others.
	maxProblems     = 10
	maxProblemBytes = 500
	// maxOpenRequests and maxRequestBytes bound what is remembered of the requests that have not ended.
	maxOpenRequests = 2000
	maxRequestBytes = 4 << 10
)

// problems keeps a page's console errors, uncaught exceptions and failed requests, until
// the next result tells the model of them.
type problems struct {
	mu   sync.Mutex
	list []problem
	// unlisted counts those for which the list had no room.
	unlisted int
	// requests has the method and URL of each request that has not ended.
	requests map[network.RequestID]string
}

type problem struct {
	text string
	// key is the same for problems that differ only in the queries of their URLs.
	key   string
	times int
	// ofDocument says that the page itself did not load.
	ofDocument bool
}

// observe is given the events of a page. document is the request for its main frame's next document, if there is one.
func (p *problems) observe(event any, mainFrame cdp.FrameID, document network.RequestID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			p.addLocked("Console error: "+consoleText(e.Args)+placeOf(e.StackTrace), false)
		}
	case *runtime.EventExceptionThrown:
		p.addLocked(exceptionText(e.ExceptionDetails), false)
	case *log.EventEntryAdded: // Chromium's own complaints, as about CORS
		repeatsFailure := e.Entry.Source == "network" && e.Entry.NetworkRequestID != ""
		if e.Entry.Level == "error" && !repeatsFailure {
			p.addLocked("Console error: "+e.Entry.Text, false)
		}
	case *page.EventFrameNavigated:
		if e.Frame.ID == mainFrame {
			clear(p.requests)
		}
	case *network.EventRequestWillBeSent:
		p.rememberLocked(e)
	case *network.EventResponseReceived:
		if e.Response.Status >= 400 && e.RequestID != document { // a snapshot shows the status of the document
			p.failLocked(e.RequestID, fmt.Sprintf("HTTP %d", e.Response.Status), false)
		}
	case *network.EventLoadingFailed:
		isLogged := e.CorsErrorStatus != nil || e.BlockedReason == "csp"
		if !e.Canceled && !isLogged {
			p.failLocked(e.RequestID, cmp.Or(e.ErrorText, string(e.BlockedReason)), e.RequestID == document)
		}
		delete(p.requests, e.RequestID)
	case *network.EventLoadingFinished:
		delete(p.requests, e.RequestID)
	}
}

func (p *problems) rememberLocked(e *network.EventRequestWillBeSent) {
	// Chromium asks every site for an icon, and many have none.
	isIcon := e.Type == network.ResourceTypeOther && strings.HasSuffix(e.Request.URL, "/favicon.ico")
	if isIcon || len(p.requests) >= maxOpenRequests {
		return
	}
	request := e.Request.Method + " " + e.Request.URL
	if len(request) > maxRequestBytes {
		request = "a request with a very long URL"
	}
	if p.requests == nil {
		p.requests = map[network.RequestID]string{}
	}
	p.requests[e.RequestID] = request
}

// failLocked records the first failure of a request.
func (p *problems) failLocked(id network.RequestID, cause string, ofDocument bool) {
	request, ok := p.requests[id]
	if ok {
		delete(p.requests, id)
		p.addLocked("Failed request ("+cause+"): "+request, ofDocument)
	}
}

func (p *problems) addLocked(text string, ofDocument bool) {
	if len(text) > maxNoteBytes {
		text = "An error that is too long to show."
	}
	key := tool.PublicURLsIn(text)
	i := slices.IndexFunc(p.list, func(other problem) bool { return other.key == key })
	switch {
	case i >= 0:
		p.list[i].times++
	case len(p.list) == maxProblems:
		p.unlisted++
	default:
		p.list = append(p.list, problem{text: text, key: key, times: 1, ofDocument: ofDocument})
	}
}

// take returns the problems as lines, and forgets them. The error of a call that
// has failed already says why the page did not load.
func (p *problems) take(s secrets, callFailed bool) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var lines []string
	for _, found := range p.list {
		if found.ofDocument && callFailed {
			continue
		}
		// The secrets go first, since redacting a URL could leave part of one.
		line := s.oneLine(tool.PublicURLsIn(s.redact(found.text)), maxProblemBytes)
		if found.times > 1 {
			line += fmt.Sprintf(" (%d times)", found.times)
		}
		lines = append(lines, line+"\n")
	}
	if p.unlisted > 0 {
		lines = append(lines, fmt.Sprintf("And %d more errors or failed requests.\n", p.unlisted))
	}
	p.list = nil
	p.unlisted = 0
	return strings.Join(lines, "")
}

// stackStart comes before each frame in the description of an Error.
const stackStart = "\n    at "

func exceptionText(e *runtime.ExceptionDetails) string {
	text := e.Text // such as "Uncaught (in promise)"
	if e.Exception != nil {
		message, _, _ := strings.Cut(valueText(e.Exception), stackStart)
		if !strings.HasSuffix(text, message) {
			text += " " + message
		}
	}
	return text + cmp.Or(placeOf(e.StackTrace), placeAt(e.URL, e.LineNumber))
}

func placeOf(stack *runtime.StackTrace) string {
	if stack == nil || len(stack.CallFrames) == 0 {
		return ""
	}
	return placeAt(stack.CallFrames[0].URL, stack.CallFrames[0].LineNumber)
}

// placeAt names a line, counted from 0. The URL comes last, since all from its query on is redacted.
func placeAt(url string, line int64) string {
	if url == "" {
		return ""
	}
	return fmt.Sprintf(", at line %d of %s", line+1, url)
}

// consoleText joins the arguments of a console call. As in a console, they first fill the placeholders of the first.
func consoleText(args []*runtime.RemoteObject) string {
	var values []string
	for _, arg := range args {
		value, _, _ := strings.Cut(valueText(arg), stackStart)
		values = append(values, value)
	}
	if len(values) == 0 {
		return ""
	}
	var text strings.Builder
	format := values[0]
	values = values[1:]
	for i := 0; i < len(format); i++ {
		isPlaceholder := format[i] == '%' && i+1 < len(format) && strings.IndexByte("sdifoOc", format[i+1]) >= 0
		if !isPlaceholder || len(values) == 0 {
			text.WriteByte(format[i])
			continue
		}
		i++
		if format[i] != 'c' { // a style
			text.WriteString(values[0])
		}
		values = values[1:]
	}
	return strings.Join(append([]string{text.String()}, values...), " ")
}

func valueText(value *runtime.RemoteObject) string {
	var text string
	if value.Type == "string" && json.Unmarshal(value.Value, &text) == nil {
		return text
	}
	if value.Preview == nil || (value.Subtype != "" && value.Subtype != "array") {
		return cmp.Or(value.Description, string(value.Value), string(value.Type))
	}
	var fields []string
	for _, property := range value.Preview.Properties {
		shown := property.Value
		if strings.Contains(shown, "…") { // Chromium has shortened it, perhaps inside a secret
			shown = "…"
		}
		fields = append(fields, property.Name+": "+shown)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
