package hooks

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/engine/asset"
)

// LimitsKey is where Session.Shared has the Limits.
const LimitsKey = "claudehook.limits"

// Limits are the settings allowedHttpHookUrls and httpHookAllowedEnvVars. A nil
// list allows everything, and an empty one nothing.
type Limits struct{ URLs, Variables []string }

// ReadLimits joins the lists of the settings files. It passes over a file that is
// broken, which those who read the rest of it report.
func ReadLimits(files asset.Files, settingsFiles ...string) (limits Limits) {
	for _, path := range settingsFiles {
		data, err := files.ReadFile(path)
		if err != nil {
			continue
		}
		root, err := configfile.Parse(path, data)
		if err != nil {
			continue
		}
		for key, list := range map[string]*[]string{"allowedHttpHookUrls": &limits.URLs, "httpHookAllowedEnvVars": &limits.Variables} {
			for _, node := range values(root, key) {
				if node.Tag != "!!null" && *list == nil {
					*list = []string{}
				}
				for _, item := range node.Content {
					*list = append(*list, item.Value)
				}
			}
		}
	}
	return limits
}

// allowsURL holds the patterns against the scheme, host and path that a request would
// reach. A * in a pattern's host stands for no part of the path.
func (l Limits) allowsURL(address *url.URL) bool {
	reached := address.Scheme + "://" + strings.ToLower(address.Host) + path.Clean("/"+address.Path)
	forms := []string{reached, reached + "/", strings.TrimSuffix(reached, "/"), reached + "?" + address.RawQuery}
	return l.URLs == nil || slices.ContainsFunc(l.URLs, func(pattern string) bool {
		expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
		if scheme, rest, found := strings.Cut(expression, "://"); found {
			if host, below, hasPath := strings.Cut(rest, "/"); hasPath || !strings.HasSuffix(host, ".*") {
				expression = strings.ReplaceAll(scheme+"://"+strings.ToLower(host), ".*", "[^/]*") + "/" + below
			}
		}
		compiled, err := regexp.Compile("^" + expression + "$")
		return err == nil && slices.ContainsFunc(forms, compiled.MatchString)
	})
}

func (l Limits) allowsVariable(name string) bool {
	return l.Variables == nil || slices.Contains(l.Variables, name)
}
