package hooks

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/engine/asset"
)

// LimitsKey is the key of the Limits in Session.Shared.
const LimitsKey = "claudehook.limits"

// Limits restrict http hooks. A nil list allows everything, and an empty list allows nothing.
type Limits struct {
	// URLs is the setting allowedHttpHookUrls.
	URLs []string
	// Variables is the setting httpHookAllowedEnvVars.
	Variables []string
}

// readSettings parses settings files. It skips a broken file, which the other readers of that file report.
func readSettings(files asset.Files, paths []string) []*yaml.Node {
	var roots []*yaml.Node
	for _, path := range paths {
		data, err := files.ReadFile(path)
		if err != nil {
			continue
		}
		if root, err := configfile.Parse(path, data); err == nil {
			roots = append(roots, root)
		}
	}
	return roots
}

// Disabled returns the settings disableAllHooks and disableSkillShellExecution. Later files win.
func Disabled(files asset.Files, settingsFiles ...string) (hooks, skillShell bool) {
	roots := readSettings(files, settingsFiles)
	return lastFlag(roots, "disableAllHooks"), lastFlag(roots, "disableSkillShellExecution")
}

func lastFlag(roots []*yaml.Node, key string) bool {
	var value flag
	for _, root := range roots {
		for _, node := range values(root, key) {
			_ = node.Decode(&value) // A value that is neither true nor false changes nothing.
		}
	}
	return bool(value)
}

// ReadLimits joins the lists of the settings files.
func ReadLimits(files asset.Files, settingsFiles ...string) Limits {
	roots := readSettings(files, settingsFiles)
	return Limits{URLs: joinedList(roots, "allowedHttpHookUrls"), Variables: joinedList(roots, "httpHookAllowedEnvVars")}
}

// joinedList returns nil only if no file sets the key.
func joinedList(roots []*yaml.Node, key string) []string {
	var list []string
	for _, root := range roots {
		for _, node := range values(root, key) {
			if node.Tag != "!!null" && list == nil {
				list = []string{}
			}
			for _, item := range node.Content {
				list = append(list, item.Value)
			}
		}
	}
	return list
}

// allowsURL matches the patterns against the scheme, host and path that a request would reach.
func (l Limits) allowsURL(address *url.URL) bool {
	if l.URLs == nil {
		return true
	}
	reached := address.Scheme + "://" + strings.ToLower(address.Host) + path.Clean("/"+address.Path)
	spellings := []string{reached, reached + "/", strings.TrimSuffix(reached, "/"), reached + "?" + address.RawQuery}
	return slices.ContainsFunc(l.URLs, func(pattern string) bool {
		expression, err := compileURLPattern(pattern)
		return err == nil && slices.ContainsFunc(spellings, expression.MatchString)
	})
}

// compileURLPattern compiles a URL in which * matches any text. A * in the host matches no part
// of the path, unless the pattern ends with it.
func compileURLPattern(pattern string) (*regexp.Regexp, error) {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	if scheme, rest, found := strings.Cut(expression, "://"); found {
		host, urlPath, hasPath := strings.Cut(rest, "/")
		if hasPath || !strings.HasSuffix(host, ".*") {
			expression = strings.ReplaceAll(scheme+"://"+strings.ToLower(host), ".*", "[^/]*") + "/" + urlPath
		}
	}
	return regexp.Compile("^" + expression + "$")
}

func (l Limits) allowsVariable(name string) bool {
	return l.Variables == nil || slices.Contains(l.Variables, name)
}
