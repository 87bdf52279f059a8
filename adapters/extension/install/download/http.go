package download

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Download writes what is at an http or https URL to w, and refuses more than
// limit bytes.
func (f Fetcher) Download(ctx context.Context, address string, w io.Writer, limit int64) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	shown := tool.PublicURL(address)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || (request.URL.Scheme != "http" && request.URL.Scheme != "https") {
		return invalid("%s is no http or https URL", shown)
	}
	request.Header.Set("Accept-Encoding", "identity")
	client := http.Client{Transport: f.Transport, CheckRedirect: checkRedirect}
	if f.Transport == nil {
		client.Transport = &http.Transport{DisableKeepAlives: true}
	}
	response, err := client.Do(request)
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // The wrapper repeats the whole URL, which may hold a secret.
		}
		return invalid("cannot download %s: %v", shown, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return api.Errorf(api.CodeNotFound, "cannot download %s: the server says %s; check the address", shown, response.Status)
	}
	size := response.ContentLength
	if size <= limit {
		size, err = io.Copy(w, io.LimitReader(response.Body, limit+1))
		if err != nil {
			return invalid("the download of %s broke off: %v; try again", shown, err)
		}
	}
	if size > limit {
		return invalid("%s is over the limit of %d MiB", shown, limit>>20)
	}
	return nil
}

// DownloadFile saves up to MaxBytes from an http or https URL at path, and returns their SHA-256 in hex.
func (f Fetcher) DownloadFile(ctx context.Context, address, path string) (string, error) {
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	if err := f.Download(ctx, address, io.MultiWriter(file, sum), MaxBytes); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), file.Close()
}

func checkRedirect(next *http.Request, before []*http.Request) error {
	switch {
	case len(before) >= 10:
		return errors.New("it redirects more than 10 times")
	case before[len(before)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("it redirects from https to an address that is not encrypted")
	}
	return nil
}
