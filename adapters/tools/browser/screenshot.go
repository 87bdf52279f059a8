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

// textRun is a piece of text in the window, as page.js has found it.
type textRun struct {
	Text string
	// Hidden says that the run must be blacked out, whatever its text is.
	Hidden bool
	Boxes  [][4]int // left, top, right, bottom
}

// takeScreenshot returns a picture of the window with the secrets blacked out. The secrets
// must be in the same places before and after, or the picture could show a moving secret.
func takeScreenshot(ctx context.Context, t *tab, hidden secrets) (tool.Image, error) {
	for range 3 {
		before, err := secretAreas(ctx, t, hidden)
		if err != nil {
			return tool.Image{}, err
		}
		shot, err := cdp.Call(ctx, t.target, page.CaptureScreenshot, page.CaptureScreenshotParams{})
		if err != nil {
			return tool.Image{}, err
		}
		after, err := secretAreas(ctx, t, hidden)
		if err != nil {
			return tool.Image{}, err
		}
		if slices.Equal(before, after) {
			return blackOut(shot.Data, after)
		}
	}
	return tool.Image{}, errors.New("the page keeps moving, so a login's values cannot be masked; use BrowserSnapshot")
}

// secretAreas returns the areas of the window that show a secret.
func secretAreas(ctx context.Context, t *tab, hidden secrets) ([]image.Rectangle, error) {
	if hidden.pattern == nil {
		return nil, nil
	}
	runs, err := readPage[[]textRun](ctx, t, "textRuns")
	if err != nil {
		return nil, err
	}
	var all strings.Builder // A secret may span several runs.
	for _, r := range runs {
		all.WriteString(r.Text)
	}
	matches := hidden.find(all.String())
	var areas []image.Rectangle
	start := 0
	for _, r := range runs {
		end := start + len(r.Text)
		for len(matches) > 0 && matches[0][1] <= start {
			matches = matches[1:]
		}
		overlapsSecret := len(matches) > 0 && matches[0][0] < end
		if r.Hidden || overlapsSecret {
			for _, box := range r.Boxes {
				areas = append(areas, image.Rect(box[0], box[1], box[2], box[3]).Inset(-2))
			}
		}
		start = end
	}
	return areas, nil
}

func blackOut(data []byte, areas []image.Rectangle) (tool.Image, error) {
	if len(areas) == 0 {
		return images.Fit(data)
	}
	shot, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return tool.Image{}, err
	}
	canvas := image.NewRGBA(shot.Bounds())
	draw.Draw(canvas, canvas.Rect, shot, image.Point{}, draw.Src)
	for _, area := range areas {
		draw.Draw(canvas, area, image.Black, image.Point{}, draw.Src)
	}
	var masked bytes.Buffer
	if err := png.Encode(&masked, canvas); err != nil {
		return tool.Image{}, err
	}
	return images.Fit(masked.Bytes())
}
