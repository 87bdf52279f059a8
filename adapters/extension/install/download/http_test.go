package download

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDownload(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/file":
			_, _ = io.WriteString(w, "content")
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 4096))
			}
		case "/cut":
			w.Header().Set("Content-Length", "5")
		case "/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))
	defer plain.Close()
	secure := httptest.NewTLSServer(http.RedirectHandler(plain.URL+"/file", http.StatusFound))
	defer secure.Close()

	var got bytes.Buffer
	if err := (Fetcher{}).Download(t.Context(), plain.URL+"/file", &got, 7); err != nil || got.String() != "content" {
		t.Errorf("got %q, %v", &got, err)
	}
	for url, want := range map[string]string{
		plain.URL + "/file": "over the limit", plain.URL + "/endless": "over the limit", plain.URL + "/cut": "broke off", plain.URL + "/loop": "10 times",
		plain.URL + "/absent": "404", secure.URL: "not encrypted", "file://" + t.TempDir(): "no http",
	} {
		url = strings.Replace(url, "//", "//me:hunter2@", 1) + "?token=hunter2"
		err := Fetcher{Transport: secure.Client().Transport}.Download(t.Context(), url, io.Discard, 6)
		if refused(t, err, want); strings.Contains(err.Error(), "hunter2") {
			t.Error(err)
		}
	}
}
