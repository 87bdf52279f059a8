package web

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// maxBody is the size limit of a response, after decompression.
const maxBody = 10 << 20

var errTooLarge = fmt.Errorf("the answer is larger than the limit of %d MiB", maxBody>>20)

// readDocument turns the response to a request for u into a document.
func (f *fetcher) readDocument(ctx context.Context, u *url.URL, response *http.Response) (document, error) {
	doc := document{url: u, contentType: response.Header.Get("Content-Type")}
	if location := response.Header.Get("Location"); response.StatusCode/100 == 3 && location != "" {
		doc.location = location
		return doc, nil
	}
	reserve := func(start []byte, size int64) error {
		return f.reserveMemory(ctx, document{contentType: doc.contentType, body: start}, size)
	}
	if response.StatusCode/100 != 2 {
		doc.errorStatus = statusText(response)
		doc.body, _ = readBody(response, reserve) // The status matters more than an error in reading its page.
		return doc, nil
	}
	if doc.declaresType() && doc.kind() == unreadable {
		return doc, doc.unreadableError()
	}
	var err error
	doc.body, err = readBody(response, reserve)
	return doc, err
}

// readBody returns a body that has arrived whole and is within the limit. Before it reads
// past the start of the body, it calls reserve with that start and the largest possible size.
func readBody(response *http.Response, reserve func(start []byte, size int64) error) ([]byte, error) {
	// The transport has undone gzip, the only coding that it asks for.
	if coding := response.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return nil, fmt.Errorf("the server packed its answer as %.40q, which was not asked for", coding)
	}
	if response.ContentLength > maxBody {
		return nil, errTooLarge
	}
	start, err := io.ReadAll(io.LimitReader(response.Body, smallBody))
	if err != nil {
		return nil, fmt.Errorf("the answer broke off: %w", err)
	}
	if len(start) < smallBody {
		return start, reserve(start, int64(len(start)))
	}
	size := response.ContentLength
	if size < 0 {
		size = maxBody
	}
	err = reserve(start, size)
	if err != nil {
		return nil, err
	}
	body, err := disk.ReadUpTo(io.MultiReader(bytes.NewReader(start), response.Body), size, maxBody+1)
	if err != nil {
		return nil, fmt.Errorf("the answer broke off: %w", err)
	}
	if len(body) > maxBody {
		return nil, errTooLarge
	}
	return body, nil
}

// statusText names a response's status in the standard words, not in the server's.
func statusText(response *http.Response) string {
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", http.StatusText(response.StatusCode)))
}

// oneLine returns text without line breaks, cut to at most n characters.
func oneLine(text string, n int) string {
	text = strings.Join(strings.Fields(text), " ")
	if cut := fmt.Sprintf("%.*s", n, text); len(cut) < len(text) {
		return cut + "…"
	}
	return text
}
