package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/permission"
)

// Restrictions are what Claude Code's settings forbid beyond their rules. They add
// up: no later file lifts one. A string holds the file and line that set it, and is
// empty if none did.
type Restrictions struct {
	permission.Limits
	Assets AssetRestrictions

	NoPrompts, NoSideloading, NoMemory, NeedsSandbox string
	// UnknownPolicy is a program that computes managed settings, which luc does not run.
	UnknownPolicy string

	// SandboxHidden and SandboxReadOnly are paths or globs, and SandboxVariables names.
	SandboxHidden, SandboxReadOnly, SandboxVariables []string
	// DeniedHosts are never reached from the sandbox. With OnlyListedHosts nobody is asked about
	// an unlisted one, and with OnlyManagedHosts only an administrator's list counts.
	DeniedHosts                       []netproxy.Denial
	OnlyListedHosts, OnlyManagedHosts string
	// SkippedInstructions are globs of instruction files.
	SkippedInstructions []string

	// A model or provider must be in every list that allows, and in none that denies.
	AllowedModels, DeniedModels, AllowedProviders []List
	ExactModels                                   string
	MaxEffort, LockedEffort                       api.Effort
}

// AssetRestrictions are those that leave extensions out.
type AssetRestrictions struct {
	ManagedHooksOnly, ManagedServersOnly, NoBundledSkills string
	// PluginsOnly lists which of skills, agents, hooks and mcp must come from a plugin.
	PluginsOnly []string
	// HiddenSkills are hidden from the model, and RemovedSkills from the user too.
	HiddenSkills, RemovedSkills []string
	// DisabledProjectServers are names in a project's .mcp.json.
	DisabledProjectServers []string

	AllowedServers, DeniedServers           []List
	AllowedMarketplaces, DeniedMarketplaces []List
}

// List is one file's list of entries. An entry that is plain text has it under "".
type List struct {
	Source  string
	Managed bool
	Entries []map[string]string
}

// refusingList returns the source of a list that keeps out what matches, or "".
func refusingList(allowed, denied []List, matches func(entry map[string]string) bool) string {
	for _, list := range denied {
		if slices.ContainsFunc(list.Entries, matches) {
			return list.Source
		}
	}
	for _, list := range allowed {
		if !slices.ContainsFunc(list.Entries, matches) {
			return list.Source
		}
	}
	return ""
}

// SandboxNetwork returns what the settings say of the hosts that sandboxed commands may reach.
func (s *Settings) SandboxNetwork() netproxy.Access {
	r := s.Restrictions
	access := netproxy.Access{Denied: r.DeniedHosts, OnlyListed: cmp.Or(r.OnlyManagedHosts, r.OnlyListedHosts)}
	for _, host := range s.AllowedHosts {
		if host.Managed || r.OnlyManagedHosts == "" {
			access.Allowed = append(access.Allowed, host.HostPattern)
		}
	}
	return access
}

// RefusesModel returns the source of a setting that forbids a route, or "". named
// says that someone chose its model, which an empty list of models forbids.
func (r Restrictions) RefusesModel(route api.Route, named bool) string {
	provider, id, _ := strings.Cut(strings.ToLower(route.Model), "/")
	if provider == "anthropic" && !strings.HasPrefix(route.Endpoint+"/", "https://api.anthropic.com/") {
		provider = "customendpoint"
	}
	isProvider := func(entry map[string]string) bool { return strings.EqualFold(entry[""], provider) }
	if source := refusingList(r.AllowedProviders, nil, isProvider); source != "" {
		return source
	}
	plain := func(name string) string {
		return strings.ReplaceAll(strings.TrimSuffix(strings.ToLower(name), "[1m]"), ".", "-")
	}
	within := func(entry map[string]string) bool { return strings.Contains(plain(id), plain(entry[""])) }
	if source := refusingList(nil, r.DeniedModels, within); source != "" {
		return source
	}
	allowed := slices.DeleteFunc(slices.Clone(r.AllowedModels), func(list List) bool { return len(list.Entries) == 0 && !named })
	return refusingList(allowed, nil, func(entry map[string]string) bool {
		isFamily := !strings.ContainsAny(entry[""], "0123456789")
		if r.ExactModels != "" && !isFamily {
			return strings.HasSuffix(plain(id), plain(entry[""]))
		}
		return within(entry)
	})
}

// Effort returns the level that may be asked for in place of the given one.
func (r Restrictions) Effort(wanted api.Effort) api.Effort {
	if r.LockedEffort != "" {
		wanted = r.LockedEffort
	}
	if r.MaxEffort != "" && effortRank(wanted) > effortRank(r.MaxEffort) {
		return r.MaxEffort
	}
	return wanted
}

func effortRank(e api.Effort) int { return slices.Index(e.Values(), string(e)) }

// RefusesServer returns the source of a setting that forbids an MCP server, or "".
func (r AssetRestrictions) RefusesServer(name string, server api.Server) string {
	allowed := slices.DeleteFunc(slices.Clone(r.AllowedServers), func(list List) bool { return r.ManagedServersOnly != "" && !list.Managed })
	command := strings.Join(append([]string{server.Command}, server.Args...), "\x00")
	return refusingList(allowed, r.DeniedServers, func(entry map[string]string) bool {
		switch {
		case entry["servername"] != "":
			return entry["servername"] == name || strings.HasSuffix(name, ":"+entry["servername"])
		case entry["servercommand"] != "":
			return entry["servercommand"] == command
		}
		pattern := strings.ReplaceAll(regexp.QuoteMeta(entry["serverurl"]), `\*`, ".*")
		return server.URL != "" && matchesRegexp("(?i)^"+pattern+"/?$", server.URL)
	})
}

// RefusesMarketplace returns the source of a setting that forbids the marketplace
// or plugin at an address, or "".
func (r AssetRestrictions) RefusesMarketplace(address string) string {
	place, ref, _ := strings.Cut(address, "#")
	plain := func(text string) string {
		text = strings.Replace(strings.ToLower(text), "git@github.com:", "https://github.com/", 1)
		return strings.TrimSuffix(strings.TrimSuffix(text, "/"), ".git")
	}
	return refusingList(r.AllowedMarketplaces, r.DeniedMarketplaces, func(entry map[string]string) bool {
		if entry["ref"] != "" && entry["ref"] != ref {
			return false
		}
		switch {
		case entry["hostpattern"] != "":
			host := regexp.MustCompile(`^(?:\w+://)?(?:[^@/]*@)?([^/:]+)`).FindStringSubmatch(place)
			return host != nil && matchesRegexp(entry["hostpattern"], host[1])
		case entry["pathpattern"] != "":
			return strings.HasPrefix(place, "/") && matchesRegexp(entry["pathpattern"], place)
		case strings.HasSuffix(entry["repo"], "/*"):
			return strings.HasPrefix(plain(place), plain("https://github.com/"+strings.TrimSuffix(entry["repo"], "/*"))+"/")
		case entry["repo"] != "":
			return plain(place) == plain("https://github.com/"+entry["repo"])
		}
		return plain(place) == plain(entry["url"]+entry["path"]+entry["package"]) || entry["url"] != "" && plain(place) == plain(entry["url"])
	})
}

func matchesRegexp(pattern, text string) bool {
	matched, _ := regexp.MatchString(pattern, text) // the file was refused if it had a bad one
	return matched
}
