package e2e

import (
	"bytes"
	"image"
	"image/png"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// pictureWorld has the images "open one.png" and secret.png, and a rule that denies the second.
func pictureWorld(t *testing.T) *world {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("SEEN") })
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	w.put("open one.png", picture.String())
	w.put("secret.png", picture.String())
	w.put(".claude/settings.json", `{"permissions": {"deny": ["Read(secret.png)"]}}`)
	return w
}

func (term *terminal) paste(text string) {
	term.tmux("set-buffer", text)
	term.tmux("paste-buffer", "-p", "-r")
}

func TestTheTerminalAttachesOnlyWhatWasMeant(t *testing.T) {
	w := pictureWorld(t)
	term := w.terminal(120, 24)
	term.shows("Ask for something")
	term.paste("error: cannot render " + w.path("secret.png"))
	term.press("Enter")
	equal(t, "images of a pasted log", w.request(1).Messages[0].Images, 0)
	term.shows("SEEN", "Ask for something")

	term.paste("file://" + w.Repo + "/open%20one.png")
	term.shows("attaches open one.png")
	term.press("Enter")
	equal(t, "images of a drop", w.request(2).Messages[2].Images, 1)
}

func TestTheTerminalKeepsADraftWhoseImageIsDenied(t *testing.T) {
	w := pictureWorld(t)
	term := w.terminal(120, 24)
	term.shows("Ask for something")
	term.say("MY DRAFT @secret.png ")
	term.shows("Read(secret.png)", "› MY DRAFT @secret.png", "attaches secret.png")
	equal(t, "requests", w.requestCount(), 0)
}

func TestACPHoldsEmbeddedFilesToTheRules(t *testing.T) {
	w := pictureWorld(t)
	e := w.ide(nil).create()
	picture := []byte(w.file("secret.png"))
	for name, block := range map[string]obj{
		".env":       {"type": "resource", "resource": obj{"uri": "file://" + w.path(".env") + "#L1:1", "text": "TOKEN=fake"}},
		"secret.png": {"type": "resource", "resource": obj{"uri": "file://" + w.path("secret.png"), "mimeType": "image/png", "blob": picture}},
		"secret":     {"type": "image", "uri": "file://" + w.path("secret.png"), "mimeType": "image/png", "data": picture},
	} {
		answer := e.response(e.post("session/prompt", obj{"prompt": []obj{{"type": "text", "text": "look"}, block}}))
		has(t, answer.Get("error.message").Str, name)
	}
	equal(t, "requests", w.requestCount(), 0)

	w.put(".env", "TOKEN=fake-on-disk")
	link := obj{"type": "resource_link", "name": ".env", "uri": "file://" + w.path(".env")}
	e.ask("session/prompt", obj{"prompt": []obj{link}})
	lacks(t, string(w.rawRequest(1).Body), "fake-on-disk")
}
