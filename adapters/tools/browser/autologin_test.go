package browser

import (
	"bytes"
	"fmt"
	"html"
	"image"
	"image/draw"
	"image/png"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

const (
	user, password = "zq", "p&ss  wörd"
	loginForm      = `<form method=post action="/session"><input name=user><input name=pw type=password><button>Log in</button></form>`
)

func (v *visitor) configure(address, submit string) {
	v.values = obj{"USER": user, "PASSWORD": password}
	v.logins = []Login{{URL: address, Submit: submit, Fields: []Field{{Selector: "[name=user]", Env: "USER"}, {Selector: "[name=pw]", Env: "PASSWORD"}}}}
}

func TestLogin(t *testing.T) {
	v := visit(t, map[string]any{
		"/login": loginForm, "/login/help": "No form", "/other": loginForm, "/home": `Hello, ZQ <a id=zq-page href="/u/zq">you</a>`,
		"/session": func(w http.ResponseWriter, r *http.Request) {
			equal(t, r.FormValue("user")+":"+r.FormValue("pw"), user+":"+password)
			redirect("/home")(w, r)
		},
	})
	v.configure("http://a.test/login*", "button")
	for _, elsewhere := range []string{"http://a.test/other", "http://a.test:8080/login", "http://a.test.b.test/login", "http://b.test/login?http://a.test/login"} {
		v.goTo(elsewhere)
		equal(t, v.step(), "")
	}
	for _, submit := range []string{"", "button", "button", "button"} {
		v.logins[0].Submit = submit
		v.goTo("http://a.test/login?next=1")
		has(t, v.step(), "luc filled in and submitted")
		equal(t, v.step(), "")
	}
	page := v.look()
	has(t, page, "Hello, [redacted]", "/u/[redacted]")
	lacks(t, page, user)
	selectorOf(t, page, "you")
	v.goTo("http://a.test/login/help")
	equal(t, v.step(), "")
	v.goTo("http://a.test/login")
	has(t, v.step(), "the form is back after it was sent 3 times")
	equal(t, v.step(), "")
}

func TestAFailedLoginIsReportedOnceAndShowsNoValue(t *testing.T) {
	v := visit(t, map[string]any{
		"/login": loginForm,
		"/session": func(w http.ResponseWriter, r *http.Request) {
			redirect("/login/again?"+url.Values{"u": {r.FormValue("user")}, "p": {r.FormValue("pw")}}.Encode())(w, r)
		},
		"/login/again": func(w http.ResponseWriter, r *http.Request) {
			u, p := html.EscapeString(r.FormValue("u")), html.EscapeString(r.FormValue("p"))
			fmt.Fprintf(w, `<!doctype html><meta charset=utf-8><title>%[2]s</title><style>body{margin:0} div,input{display:block;height:50px;color:red;font-size:30px}</style>
				Wrong: <div><b>%.1[2]s</b>%[3]s</div><form method=post action=/session><input name=user value="%[1]s"><input name=pw value="%[2]s"><button>Log in</button></form>
				<iframe srcdoc="<p style=color:red>%[1]s"></iframe><p style="color:blue;font-size:30px">Try again</p><script>alert(document.title)</script>`, u, p, p[1:])
		},
	})
	v.configure("http://a.test/login*", "button")
	v.goTo("http://a.test/login")
	told := v.step()
	has(t, told, "could not log in at http://a.test", "still there")
	equal(t, v.step(), "")
	page := v.look()
	has(t, page, "?p=[redacted]&u=[redacted]", "Title: [redacted]", "Wrong:\n[redacted]", `value="[redacted]"`, "accepted: [redacted]")
	lacks(t, told+page, user, "wörd", "w%C3")
	shot := v.picture()
	equal(t, count(shot, 0) > 0, false)
	equal(t, count(shot, 2) > 0, true)
	v.want(&v.requests, "GET a.test/login", "POST a.test/session", "GET a.test/login/again")

	v.values["PASSWORD"] = "another"
	has(t, v.step(), "could not log in")
	v.want(&v.requests, "POST a.test/session", "GET a.test/login/again")
	v.secrets = secrets{}
	equal(t, count(v.picture(), 0) > 0, true)
}

func (v *visitor) picture() image.Image {
	v.t.Helper()
	result, err := v.try(v.t.Context(), "Screenshot", obj{})
	if err != nil {
		v.t.Fatal(err)
	}
	lacks(v.t, result.Text, "wörd")
	shot, err := png.Decode(bytes.NewReader(result.Images[0].Data))
	if err != nil {
		v.t.Fatal(err)
	}
	return shot
}

// count returns how many pixels are purely red (0), green (1) or blue (2).
func count(shot image.Image, channel int) (n int) {
	pure, canvas := [4]byte{3: 0xff}, image.NewRGBA(shot.Bounds())
	pure[channel] = 0xff
	draw.Draw(canvas, canvas.Rect, shot, image.Point{}, draw.Src)
	for pixels := string(canvas.Pix); pixels != ""; pixels = pixels[4:] { // the race detector does not watch a string
		if pixels[:4] == string(pure[:]) {
			n++
		}
	}
	return n
}

func TestFormsThatScriptsRun(t *testing.T) {
	v := visit(t, map[string]any{"/": `<input name=user oninput="next.disabled = false"><button id=next disabled
		onclick="document.body.innerHTML = '<input name=pw maxlength=6 style=color:red onkeydown=&quot;event.key == \'Enter\' && fetch(\'/session\').then(() => location.hash = \'in\')&quot;>'">Next</button>`})
	v.configure("http://a.test", "")
	fields := v.logins[0].Fields
	v.logins = []Login{{"http://a.test", fields[:1], "#next"}, {"http://a.test", fields[1:], ""}}
	v.goTo("http://a.test")
	has(t, v.step(), "still there")
	page := v.look()
	has(t, page, "/#in", `"pw" filled`)
	lacks(t, page, password[:4])
	equal(t, count(v.picture(), 0), 0)
}

func TestLoginsThatCannotStart(t *testing.T) {
	v := visit(t, map[string]any{"/login": loginForm})
	v.configure("http://a.test/login", "button")
	v.goTo("http://a.test/login")
	v.values["PASSWORD"] = ""
	has(t, v.step(), "PASSWORD is empty")
	equal(t, v.step(), "")
	v.configure("http://a.test/login*", "button")
	v.values["PASSWORD"] = strings.Repeat("a", maxSecretBytes+1)
	has(t, v.step(), "PASSWORD is over the limit of 1 KiB")
	v.logins[0].Fields[0].Selector = "#typo"
	has(t, v.step(), "the page shows no #typo")
	equal(t, v.step(), "")

	// The page has moved on between the match and the typing.
	v.configure("http://b.test/login", "button")
	err := v.logins[0].submit(t.Context(), v.tab.Load(), []string{user, password})
	has(t, fmt.Sprint(err), "no longer at http://b.test")
	lacks(t, v.look(), "value=", "filled")
	v.want(&v.requests, "GET a.test/login")
}
