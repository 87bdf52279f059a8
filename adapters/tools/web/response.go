package web

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
)

const (
	timeLimit = 30 * time.Second
	// maxBody applies after decompression.
	maxBody   = 10 << 20
	userAgent = "Mozilla/5.0 (compatible; luc)"
)

// allowance is the time that a call has left. Only its work spends it, so a user
// may take any time over an approval.
type allowance struct{ limit, spent time.Duration }

func (a *allowance) spend(ctx context.Context, work func(context.Context) error) error {
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, a.limit-a.spent)
	defer cancel()
	err := work(limited)
	a.spent += time.Since(began)
	if err != nil && ctx.Err() == nil && a.spent >= a.limit {
		return fmt.Errorf("it took longer than the limit of %v", a.limit)
	}
	return err
}

var errTooLarge = fmt.Errorf("the answer is larger than the limit of %d MiB", maxBody>>20)

// readBody returns a body that has come whole and is within the limit. It calls reserve
// once, with the body's start and the most that its size can be, before it reads on.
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

// status names a response's status in our words, not the server's.
func status(response *http.Response) string {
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
