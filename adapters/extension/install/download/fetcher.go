// Package download brings other people's files onto this machine, from git, the web,
// an archive or a folder, without running any of them or letting them out of the
// folder that they are meant for.
package download

import (
	"net/http"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// fetchTimeout is how long one fetch may take.
const fetchTimeout = 10 * time.Minute

// Fetcher reaches other machines on behalf of one client.
type Fetcher struct {
	Processes tool.Processes
	Environ   []string
	// Transport is nil for direct connections.
	Transport http.RoundTripper
}

// invalid returns an error for which the source is to blame.
func invalid(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
