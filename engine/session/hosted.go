package session

import (
	"bytes"
	"slices"

	"github.com/luc-harness/luc/api"
)

// maxHostings bounds the sets of tools and hooks that clients register for one session.
const maxHostings = 16

// Hosted is the tools and hooks that clients have registered for a session. The log has them, so
// that a guard goes on blocking when its client, or the daemon, has gone.
type Hosted struct {
	Sets []api.Hosting
	// Seq is the event that last changed them.
	Seq uint64
}

func (st *state) applyHosted(e api.Event, payload api.Payload) {
	switch p := payload.(type) {
	case api.Hosting:
		sets := slices.DeleteFunc(slices.Clone(st.hosted.Sets), func(set api.Hosting) bool { return set.Host == p.Host })
		if len(p.Tools)+len(p.Hooks) > 0 {
			sets = append(sets, p)
		}
		st.hosted = Hosted{Sets: sets, Seq: e.Seq}
	case api.SessionCopied: // its clients serve the source
		st.hosted = Hosted{}
	}
	st.summary.Hosts = len(st.hosted.Sets)
}

// Hosted returns what clients have registered.
func (s *Session) Hosted() (hosted Hosted, err error) {
	if s.Summary().Hosts == 0 {
		return Hosted{}, nil
	}
	_, err = s.recorder.withState(func() error {
		hosted = s.recorder.state.hosted
		return nil
	})
	return hosted, err
}

// Host registers, replaces or removes a client's tools and hooks. The same again changes nothing.
func (s *Session) Host(set api.Hosting) error {
	rec := s.recorder
	return rec.change(func() error {
		old := api.Hosting{Host: set.Host}
		var others []api.Hosting
		for _, known := range rec.state.hosted.Sets {
			if known.Host == set.Host {
				old = known
			} else {
				others = append(others, known)
			}
		}
		oldJSON, _ := api.Encode(old) // the log has had it
		newJSON, err := api.Encode(set)
		if err != nil || bytes.Equal(oldJSON, newJSON) {
			return err
		}
		if err := checkBeside(set, others); err != nil {
			return err
		}
		rec.record("", set)
		return nil
	})
}

func checkBeside(set api.Hosting, others []api.Hosting) error {
	if len(others) >= maxHostings {
		return api.Errorf(api.CodeOverLimit, "a session can have at most %d hosts; remove one", maxHostings)
	}
	for _, other := range others {
		for _, t := range set.Tools {
			if slices.ContainsFunc(other.Tools, func(theirs api.HostedTool) bool { return theirs.Name == t.Name }) {
				return api.Errorf(api.CodeInvalidParams, "the host %s has a tool named %s already; choose another name", other.Host, t.Name)
			}
		}
	}
	return nil
}
