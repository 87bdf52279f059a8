package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const shop = `<title>The  shop</title><style>.x{cursor:pointer}</style>
<h1>Fruit</h1><p>Fresh <b>to</b>day. <a href="/more?a=1">More</a></p>
<p hidden>unseen</p><p style="visibility:hidden">unseen</p><script>"unseen"</script>
<details><summary>Terms</summary>unseen</details>
<table><tr><td>Apple<td>3</table><img alt="a pear">
<form action="/order"><input type=hidden name=id value=7>
<div><label>Name <input id=name name=name value=old></label></div>
<div><select name=size><option>Small<option value=l>Large</select></div>
<div><input type=checkbox name=gift aria-label=Gift> <input type=date name=day> <input type=password value=unseen title=PIN></div>
<div><button>Order</button> <button disabled id=off>Sold out</button></div></form>
<div class=x id=count onclick="fetch('/count').then(r => r.text()).then(t => this.textContent = t)">Count</div>
<div id=host></div><script>host.attachShadow({mode: "open"}).innerHTML = "<button onclick='this.textContent=1+1'>Shadow</button>"</script>
<div style="height:2000px"></div><iframe srcdoc="<button onclick='this.textContent=2+2'>Framed</button>"></iframe>`

func TestReadingAndActing(t *testing.T) {
	v := visit(t, map[string]any{"/": shop, "/count": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Counted") }, "/order": "<button>Thanks</button>"})
	has(t, v.look(), "No page is open")
	page := v.goTo("/")
	equal(t, page, "URL: "+v.site.URL+`/
Title: The shop

# Fruit
Fresh today. [link @1 "More" /more?a=1]
[button @2 "Terms"]
Apple 3
[image "a pear"]
Name [text #name "Name" value="old"]
[select @4 "size" value="Small" options="Small|Large"]
[checkbox @5 "Gift"] [date @6 "day"] [password @7 "PIN" filled]
[button @8 "Order"] [button #off "Sold out" disabled]
[button #count "Count"]
[button @11 "Shadow"]
[button @12 "Framed"]`)
	equal(t, v.look(), page)
	has(t, v.press("#count"), `#count "Counted"`)
	has(t, v.press("@11"), `@11 "2"`)
	has(t, v.press("@12"), `@12 "4"`)
	has(t, v.press("@5"), `"Gift" checked`)
	v.do("Type", obj{"selector": "@4", "text": "large"})
	v.do("Type", obj{"selector": "@6", "text": "2031-12-24"})
	for selector, complaint := range (obj{"#none": "nothing matches", "p[": "neither a CSS selector", "input": "matches 4 elements", "#off": "disabled", "[hidden]": "is hidden", " ": "empty"}) {
		v.fails("Click", obj{"selector": selector}, complaint)
	}
	v.fails("Type", obj{"selector": "h1", "text": "x"}, "takes no text")
	v.fails("Type", obj{"selector": "@4", "text": "Huge"}, "no such option")
	has(t, v.do("Type", obj{"selector": "#name", "text": "Zoë \"&\n"}), "/order?id=7&name=Zo%C3%AB+%22%26&size=l&gift=on&day=2031-12-24", `@13 "Thanks"`)
	v.fails("Click", obj{"selector": "@1"}, "take a new snapshot")
	has(t, v.goTo("/gone"), "Status: 404")
	v.want(&v.asked)
}

func TestNothingOnAPageHoldsItUp(t *testing.T) {
	v := visit(t, map[string]any{
		"/": `<script>alert("Welcome"); onbeforeunload = (e) => e.preventDefault()</script>
			<button id=ask onclick="this.textContent = confirm('Sure?') + prompt('Name?', 'none')">Ask</button>
			<button id=print onclick="print()">Print</button><input type=file id=file><a id=mail href="mailto:a@b.test">Mail</a>
			<a id=save href="/file">Save</a><a id=new href="/other" target=_blank>New</a>
			<p style="position:relative"><button id=under>Under</button><i style="position:absolute;inset:0"></i>`,
		"/file": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Disposition", "attachment") },
		"/other": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Security-Policy", "sandbox") // no timer runs here
			fmt.Fprint(w, "<h1>Another page</h1><form><input name=matches></form>")
		},
		"/fault": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"/basic": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
			http.Error(w, "Who are you?", http.StatusUnauthorized)
		},
	})
	has(t, v.goTo("/"), "A dialog (alert) was accepted: Welcome")
	has(t, v.press("#ask"), "Sure?", "Name?", `"truenone"`)
	v.press("#print")
	has(t, v.press("#file")+v.look(), "uploads are off")
	has(t, v.press("#save")+v.look(), "downloads are off", "#ask")
	v.fails("Click", obj{"selector": "#mail"}, "only http and https")
	v.fails("Click", obj{"selector": "#under"}, "covered by a <i>")
	has(t, v.press("#new"), "Another page")
	v.want(&v.requests, "GET 127.0.0.1/", "GET 127.0.0.1/file", "GET 127.0.0.1/other")
	v.press("h1")
	has(t, v.goTo("/basic"), "Status: 401")
	v.fails("Navigate", obj{"url": v.site.URL + "/fault"}, "status 502")
}

func TestALongPageComesInParts(t *testing.T) {
	var long strings.Builder
	for i := range 400 {
		fmt.Fprintf(&long, "<p>Line %d %s<a href=/%d>ü</a>", i, strings.Repeat("word ", 24), i)
	}
	v := visit(t, map[string]any{"/": long.String(), "/huge": "<script>document.write('<p>' + 'many words '.repeat(110000))</script>"})
	all := v.goTo("/")
	has(t, all, "(Part 1 of 4.")
	for part := 2; part <= 4; part++ {
		text := v.do("Snapshot", map[string]int{"part": part})
		equal(t, len(text) < partBytes+200, true)
		all += text
	}
	equal(t, strings.Count(all, "\nLine "), 400)
	v.fails("Snapshot", map[string]int{"part": 5}, "from 1 to 4")
	v.goTo("/huge")
	has(t, v.do("Snapshot", map[string]int{"part": 64}), "too long to read")
}

func TestEffects(t *testing.T) {
	instance := Extension(Options{})(hook.Session{})
	effects := func(name string, input obj) tool.Effects {
		call, err := prepare(instance, &tool.Env{}, name, input)
		if err != nil {
			t.Fatal(err)
		}
		return call.Effects
	}
	for address, want := range (obj{
		"HTTPS://Example.COM:8443/50%": "[example.com] false", "http://bücher.example": "[xn--bcher-kva.example] false",
		"http://localhost:3000": "[localhost] true", "http://app.localhost.": "[app.localhost] true", "http://[::ffff:10.0.0.1]": "[10.0.0.1] true",
		"http://100.64.0.1": "[100.64.0.1] true", "http://0.0.0.0": "[0.0.0.0] true", "http://[fe80::1]": "[fe80::1] true", `http://a.test\@b.test`: "[a.test] false",
	}) {
		e := effects("Navigate", obj{"url": address})
		equal(t, fmt.Sprint(e.Hosts, e.Private), want)
	}
	for _, address := range []string{"", "example.com", "file:///tmp", "javascript:1", "chrome://version", "view-source:http://a.test", "http://", "http://a b", "http://a:b", "http://0x7f.1", "http://*.test"} {
		if _, err := prepare(instance, &tool.Env{}, "Navigate", obj{"url": address}); err == nil {
			t.Errorf("%q was accepted", address)
		}
	}
	input := obj{"url": "http://a.test", "selector": "a"}
	for name, readOnly := range map[string]bool{"Navigate": true, "Snapshot": true, "Screenshot": true, "Click": false, "Type": false} {
		equal(t, effects(name, input).ReadOnly(), readOnly)
		equal(t, effects(name, input).Conflicts(effects("Snapshot", input)), true)
	}
	equal(t, instance.Hooks[0].Matches(hook.Event{}), false)
	instance.Close(hook.Ending)
}

func FuzzParseAddress(f *testing.F) {
	f.Add("https://user@Example.com:1/a?b#c")
	f.Fuzz(func(t *testing.T, text string) {
		address, host, err := parseAddress(text)
		if lower := strings.ToLower(address); err == nil && (host == "" || !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://")) {
			t.Errorf("%q was accepted, with the host %q", text, host)
		}
	})
}
