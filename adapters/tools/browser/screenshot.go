package browser

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/engine/tool"
)

// run is text in the window, as page.js has found it.
type run struct {
	Text   string
	Hidden bool
	Boxes  [][4]int // left, top, right, bottom
}

// screenshot pictures the window with the secrets blacked out. Their places must
// be the same before and after, or the picture could show one on the move.
func (t *tab) screenshot(ctx context.Context, hidden secrets) (tool.Image, error) {
	for range 3 {
		before, err := t.placesOf(ctx, hidden)
		if err != nil {
			return tool.Image{}, err
		}
		shot, err := cdp.Call(ctx, t.target, page.CaptureScreenshot, page.CaptureScreenshotParams{})
		if err != nil {
			return tool.Image{}, err
		}
		after, err := t.placesOf(ctx, hidden)
		if err != nil {
			return tool.Image{}, err
		}
		if slices.Equal(before, after) {
			return blackOut(shot.Data, after)
		}
	}
	return tool.Image{}, errors.New("the page keeps moving, so a login's values cannot be masked; use BrowserSnapshot")
}

func (t *tab) placesOf(ctx context.Context, hidden secrets) (places []image.Rectangle, err error) {
	if hidden.pattern == nil {
		return nil, nil
	}
	runs, err := read[[]run](ctx, t, "writing")
	var all strings.Builder // a value may span several runs
	for _, r := range runs {
		all.WriteString(r.Text)
	}
	found, end := hidden.find(all.String()), 0
	for _, r := range runs {
		for len(found) > 0 && found[0][1] <= end {
			found = found[1:]
		}
		if end += len(r.Text); r.Hidden || len(found) > 0 && found[0][0] < end {
			for _, box := range r.Boxes {
				places = append(places, image.Rect(box[0], box[1], box[2], box[3]).Inset(-2))
			}
		}
	}
	return places, err
}

func blackOut(data []byte, places []image.Rectangle) (tool.Image, error) {
	if len(places) == 0 {
		return images.Fit(data)
	}
	shot, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return tool.Image{}, err
	}
	canvas := image.NewRGBA(shot.Bounds())
	draw.Draw(canvas, canvas.Rect, shot, image.Point{}, draw.Src)
	for _, place := range places {
		draw.Draw(canvas, place, image.Black, image.Point{}, draw.Src)
	}
	var masked bytes.Buffer
	if err := png.Encode(&masked, canvas); err != nil {
		return tool.Image{}, err
	}
	return images.Fit(masked.Bytes())
}
