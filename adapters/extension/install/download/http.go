package download

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Download writes what is at an http or https URL to w, and refuses more than
// limit bytes.
func (f Fetcher) Download(ctx context.Context, address string, w io.Writer, limit int64) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	shown := tool.PublicURL(address)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return refuse("%s is no http or https URL", shown)
	}
	request.Header.Set("Accept-Encoding", "identity")
	client := http.Client{Transport: f.Transport, CheckRedirect: checkRedirect}
	if f.Transport == nil {
		client.Transport = &http.Transport{DisableKeepAlives: true}
	}
	response, err := client.Do(request)
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // the wrapper repeats the whole URL
		}
		return refuse("cannot download %s: %v", shown, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return api.Errorf(api.CodeNotFound, "cannot download %s: the server says %s; check the address", shown, response.Status)
	}
	size := response.ContentLength
	if size <= limit {
		if size, err = io.Copy(w, io.LimitReader(response.Body, limit+1)); err != nil {
			return refuse("the download of %s broke off: %v; try again", shown, err)
		}
	}
	if size > limit {
		return refuse("%s is over the limit of %d MiB", shown, limit>>20)
	}
	return nil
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
