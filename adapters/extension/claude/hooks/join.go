package hooks

import (
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// Join combines the hooks that Parse or Load has found into one extension.
// It returns nil if there are none.
func Join(found asset.Found) hook.Extension {
	var extensions []hook.Extension
	for _, a := range found.Assets {
		if a.Extension != nil {
			extensions = append(extensions, a.Extension)
		}
	}
	if len(extensions) == 0 {
		return nil
	}
	return func(s hook.Session) (joined hook.Instance) {
		var all instances
		for _, extension := range extensions {
			instance := extension(s)
			all = append(all, instance)
			joined.Hooks = append(joined.Hooks, instance.Hooks...)
		}
		joined.Observe = all.observe
		joined.Environ = all.environ
		joined.Close = all.close
		return joined
	}
}

type instances []hook.Instance

func (all instances) observe(e api.Event, p api.Payload) {
	for _, instance := range all {
		if instance.Observe != nil {
			instance.Observe(e, p)
		}
	}
}

func (all instances) environ(environ []string) []string {
	for _, instance := range all {
		if instance.Environ != nil {
			environ = instance.Environ(environ)
		}
	}
	return environ
}

func (all instances) close(why hook.Closing) {
	var closing sync.WaitGroup
	for _, instance := range all {
		if instance.Close != nil {
			closing.Go(func() { instance.Close(why) })
		}
	}
	closing.Wait()
}
