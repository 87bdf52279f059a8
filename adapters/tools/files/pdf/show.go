package pdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxPages    = 20
	maxPictures = 5
	// notesRoom is kept free for a page's heading and for saying how to continue.
	notesRoom = 640
	// scanText is the most text of a page that is of no use without its picture, such as a page number.
	scanText = 100
)

// errFull means that a page has to wait for the next request.
var errFull = errors.New("the result is full")

// view builds the result of one request, page by page.
type view struct {
	doc     *document
	request Request
	// wanted is the pages that are still to be shown.
	wanted Pages
	// alwaysPicture is set if one page was asked for, which is how a model gets to see any page.
	alwaysPicture bool

	text      strings.Builder
	pictures  []tool.Image
	shown     int
	linesLeft int
	// nextLine, unless it is 0, is where the text of the first wanted page goes on.
	nextLine int
}

func showPages(ctx context.Context, doc *document, request Request) (tool.Result, error) {
	v := &view{doc: doc, request: request, wanted: Pages{{1, doc.pages}}, linesLeft: cmp.Or(request.MaxLines, math.MaxInt)}
	count := fmt.Sprint(doc.pages, " pages")
	if doc.pages == 1 {
		count = "1 page"
	}
	if request.Pages != nil {
		v.wanted = request.Pages.within(doc.pages)
		v.alwaysPicture = v.wanted.single() && request.FirstLine <= 1
	}
	if len(v.wanted) == 0 {
		return tool.Result{}, fmt.Errorf("page %d is past the end; the PDF has %s", request.Pages[0].first, count)
	}
	fmt.Fprintf(&v.text, "PDF of %s.\n", count)
	for len(v.wanted) > 0 && v.shown < maxPages {
		err := v.addPage(v.wanted[0].first)
		if errors.Is(err, errFull) {
			break
		}
		if err != nil {
			return v.endWithFailure(ctx)
		}
		v.shown++
		v.wanted = v.wanted.rest()
	}
	return v.result(), nil
}

// addPage adds a page. A page that does not fit is left for the next request, unless it is the first.
func (v *view) addPage(number int) error {
	text, err := v.doc.text(number)
	if err != nil {
		return err
	}
	wantsPicture, err := v.doc.needsPicture(number, text != "")
	if err != nil {
		return err
	}
	firstLine := 1
	if v.shown == 0 {
		firstLine = max(v.request.FirstLine, 1)
	}
	wantsPicture = (wantsPicture || v.alwaysPicture) && firstLine == 1
	hasRoom := len(v.pictures) < maxPictures
	body, lines, whole := v.fit(text, firstLine)
	if v.shown > 0 && (!whole || v.room() <= 0) || wantsPicture && !hasRoom && len(text) <= scanText {
		return errFull
	}

	note := ""
	switch {
	case wantsPicture && hasRoom:
		picture, err := v.doc.picture(number)
		if err != nil {
			return err
		}
		v.pictures = append(v.pictures, picture)
		note = fmt.Sprintf(", also shown as image %d", len(v.pictures))
	case wantsPicture:
		note = fmt.Sprintf(`, which has figures; pages="%d" shows them`, number)
	}
	switch {
	case text == "":
		body = "(no text)\n"
	case firstLine > 1:
		note = fmt.Sprintf(", from line %d of %d", firstLine, strings.Count(text, "\n")+1)
	}
	fmt.Fprintf(&v.text, "\n[Page %d%s]\n%s", number, note, body)
	v.linesLeft -= lines
	if !whole {
		v.nextLine = firstLine + lines
		return errFull
	}
	return nil
}

func (v *view) room() int {
	return max(v.request.MaxBytes-notesRoom, v.request.MaxBytes/2) - v.text.Len()
}

// fit returns the lines of text from firstLine on that there is room for, and whether those are all.
func (v *view) fit(text string, firstLine int) (body string, lines int, whole bool) {
	var out strings.Builder
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		tooLong := out.Len()+len(line) >= v.room()
		switch {
		case number < firstLine:
			continue
		case lines == v.linesLeft || tooLong && (lines > 0 || v.shown > 0):
			return out.String(), lines, false
		case tooLong:
			line = render.Prefix(line, max(v.room(), 0)) + "[the rest of this line is too long to show]"
		}
		out.WriteString(line + "\n")
		lines++
	}
	return out.String(), lines, true
}

// endWithFailure reports that the first wanted page cannot be read. The pages before it are kept.
// PDFium's own error is left out: it is a number, or a trace of its stack.
func (v *view) endWithFailure(ctx context.Context) (tool.Result, error) {
	number := v.wanted[0].first
	problem := fmt.Sprintf("page %d is damaged, or takes over %d MiB of memory", number, maxHeap>>20)
	if ctx.Err() != nil {
		problem = fmt.Sprintf("at page %d, %v", number, context.Cause(ctx))
	}
	if ctx.Err() == nil || v.shown == 0 { // otherwise the pages before it may have used up the time
		v.wanted = v.wanted.rest()
	}
	switch {
	case v.shown > 0:
		fmt.Fprintf(&v.text, "\n[Stopped: %s.]\n", problem)
		return v.result(), nil
	case len(v.wanted) > 0:
		return tool.Result{}, fmt.Errorf("%s; go on with pages=%q", problem, v.wanted)
	}
	return tool.Result{}, errors.New(problem)
}

func (v *view) result() tool.Result {
	switch {
	case v.nextLine > 0:
		fmt.Fprintf(&v.text, "\n[The page goes on. Continue with pages=%q and offset=%d.]", v.wanted, v.nextLine)
	case len(v.wanted) > 0:
		fmt.Fprintf(&v.text, "\n[Continue with pages=%q.]", v.wanted)
	}
	return tool.Result{Text: v.text.String(), Images: v.pictures}
}
