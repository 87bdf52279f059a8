package browser

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/engine/tool"
)

func TestTheClientsAuthoritiesVouchForItsProxy(t *testing.T) {
	upstream := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	upstream.Config.ErrorLog = log.New(io.Discard, "", 0)
	upstream.StartTLS()
	defer upstream.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	equal(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upstream.Certificate().Raw}), 0o600), nil)
	t.Setenv("SSL_CERT_FILE", file)
	for named, trusted := range map[string]bool{file: true, "": false} {
		env := tool.Env{Environ: []string{"HTTP_PROXY=" + upstream.URL, "HTTPS_PROXY=" + upstream.URL, "SSL_CERT_FILE=" + named}}
		r, err := netproxy.ReadRoutes(env.Getenv)
		equal(t, err, nil)
		address, err := serveProxy(t.Context(), newHostPolicy(&notes{}), r, nil)
		equal(t, err, nil)
		client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Host: address})}}
		response, err := client.Get("http://a.test/")
		if equal(t, err == nil, trusted); err == nil {
			response.Body.Close()
		}
		conn, err := r.TunnelThrough(t.Context(), r.Upstream(&url.URL{Scheme: "https", Host: "a.test"}), "a.test:443")
		if equal(t, err == nil, trusted); err == nil {
			conn.Close()
		}
	}
}

func TestAnUnreadableProxyStopsTheStart(t *testing.T) {
	_, err := netproxy.ReadRoutes((&tool.Env{Environ: []string{"https_proxy=ftp://a:hunter2@proxy.test"}}).Getenv)
	has(t, fmt.Sprint(err), "HTTPS_PROXY is not a proxy URL")
	lacks(t, fmt.Sprint(err), "hunter2")
}
