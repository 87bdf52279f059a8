package plugin

import (
	"strings"

	"github.com/luc-harness/luc/api"
)

// resolved is a plugin that the user has asked for, with the place to fetch it from.
type resolved struct {
	from source
	// marketplace is localMarketplace for a plugin without an entry.
	marketplace string
	entry       entry
	// shown is the source as it is shown to the user.
	shown string
	// remote says that the files come from another machine.
	remote bool
}

func (plugin resolved) id() string { return plugin.entry.Name + "@" + plugin.marketplace }

// resolve finds the plugin that the user wants installed. A name is looked for in the
// marketplaces first, so that a folder in the working directory cannot pass for it.
func (s Store) resolve(r records, params api.InstallParams) (resolved, error) {
	name, marketplace, qualified := strings.Cut(params.Source, "@")
	if _, ok := r.Marketplaces[marketplace]; ok && checkName(name) == nil {
		return s.resolveEntry(r, name, marketplace)
	}
	isName := checkName(params.Source) == nil
	if isName {
		offering := s.marketplacesWith(r, name)
		if len(offering) == 1 {
			return s.resolveEntry(r, name, offering[0])
		}
		if len(offering) > 1 {
			var ids []string
			for _, marketplace := range offering {
				ids = append(ids, name+"@"+marketplace)
			}
			return resolved{}, ambiguous(name, ids)
		}
	}
	from, err := parseSource(params.Source, params.Cwd, s.UserHome)
	switch {
	case err != nil && isName:
		err = notFound("no marketplace offers %q; `luc plugin marketplace list` shows what they do", name)
	case err != nil && qualified && checkID(params.Source) == nil:
		err = unknownMarketplace(marketplace)
	}
	return resolved{from: from, marketplace: localMarketplace, shown: from.shown(), remote: !from.isLocal()}, err
}

// marketplacesWith returns the names of the marketplaces that offer a plugin.
func (s Store) marketplacesWith(r records, plugin string) []string {
	var names []string
	for _, name := range sortedKeys(r.Marketplaces) {
		c, _ := readCatalog(r.Marketplaces[name].dir(s.Home, name)) // A broken marketplace offers nothing.
		if _, ok := c.entry(plugin); ok {
			names = append(names, name)
		}
	}
	return names
}

// resolveEntry finds a plugin in one marketplace.
func (s Store) resolveEntry(r records, name, marketplace string) (resolved, error) {
	m := r.Marketplaces[marketplace]
	c, err := readCatalog(m.dir(s.Home, marketplace))
	if err != nil {
		return resolved{}, api.Errorf(api.CodeOf(err), "the marketplace %s at %s cannot be read: %v", marketplace, m.shown(), err)
	}
	e, ok := c.entry(name)
	if !ok {
		return resolved{}, notFound("%s offers no plugin %q; `luc plugin marketplace update %[1]s` fetches what is new", marketplace, name)
	}
	from, err := c.source(e)
	if err != nil {
		return resolved{}, invalid("the entry of %s in %s has to be corrected: %v", name, marketplace, err)
	}
	plugin := resolved{from: from, marketplace: marketplace, entry: e, shown: from.shown(), remote: !from.isLocal() || m.Copy != ""}
	if from.isLocal() && m.Copy != "" {
		plugin.shown = m.shown()
	}
	return plugin, nil
}
