package plugin

import (
	"strings"

	"github.com/luc-harness/luc/api"
)

// offer is a plugin that could be installed.
type offer struct {
	from source
	// marketplace is direct if there is no entry.
	marketplace string
	entry       entry
	// shown is the source for the user, and remote whether it is someone else's.
	shown  string
	remote bool
}

func (o offer) id() string { return o.entry.Name + "@" + o.marketplace }

// resolve reads what the user wants installed. A name is looked for in the
// marketplaces first, so that a folder in the working directory cannot pass for it.
func (s Store) resolve(r records, params api.InstallParams) (offer, error) {
	name, marketplace, qualified := strings.Cut(params.Source, "@")
	if _, ok := r.Marketplaces[marketplace]; ok && checkName(name) == nil {
		return s.offered(r, name, marketplace)
	}
	isName := checkName(params.Source) == nil
	if isName {
		var ids []string
		for _, candidate := range sortedKeys(r.Marketplaces) {
			c, _ := readCatalog(r.Marketplaces[candidate].dir(s.Home, candidate)) // one that is broken offers nothing
			if _, ok := c.entry(name); ok {
				ids, marketplace = append(ids, name+"@"+candidate), candidate
			}
		}
		if len(ids) == 1 {
			return s.offered(r, name, marketplace)
		} else if len(ids) > 1 {
			return offer{}, ambiguous(name, ids)
		}
	}
	from, err := parseSource(params.Source, params.Cwd, s.UserHome)
	switch {
	case err != nil && isName:
		err = notFound("no marketplace offers %q; `luc plugin marketplace list` shows what they do", name)
	case err != nil && qualified && checkID(params.Source) == nil:
		err = noMarketplace(marketplace)
	}
	return offer{from: from, marketplace: direct, shown: from.shown(), remote: !from.isLocal()}, err
}

func (s Store) offered(r records, name, marketplace string) (offer, error) {
	m := r.Marketplaces[marketplace]
	c, err := readCatalog(m.dir(s.Home, marketplace))
	if err != nil {
		return offer{}, api.Errorf(api.CodeOf(err), "the marketplace %s at %s cannot be read: %v", marketplace, m.shown(), err)
	}
	e, ok := c.entry(name)
	if !ok {
		return offer{}, notFound("%s offers no plugin %q; `luc plugin marketplace update %[1]s` fetches what is new", marketplace, name)
	}
	from, err := c.source(e)
	if err != nil {
		return offer{}, refuse("the entry of %s in %s has to be corrected: %v", name, marketplace, err)
	}
	o := offer{from: from, marketplace: marketplace, entry: e, shown: from.shown(), remote: !from.isLocal() || m.Copy != ""}
	if from.isLocal() && m.Copy != "" {
		o.shown = m.shown()
	}
	return o, nil
}
