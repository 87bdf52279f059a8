package main

import (
	"fmt"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

func (w *world) dial() (*sdk.Client, error) {
	c, err := sdk.Dial(w.ctx, w.Options())
	if err == nil {
		w.cleanups = append(w.cleanups, func() error { _ = c.Close(); return nil }) // it may be closed already
	}
	return c, err
}

func (w *world) stopDaemon() error { return sdk.Stop(w.ctx, w.Options()) }

// turn runs a turn that must end with a text.
func (b *bench) turn(c *sdk.Client, session api.SessionRef, text string) error {
	started, err := sdk.Call(b.ctx, c, api.TurnStart, api.StartParams{SessionRef: session, Prompt: prompt})
	if err != nil {
		return err
	}
	ended, err := sdk.Call(b.ctx, c, api.TurnWait, api.WaitParams{SessionRef: session, TurnID: started.TurnID})
	if err == nil && (ended.Status != api.TurnCompleted || ended.Text != text) {
		err = fmt.Errorf("the turn ended as %s with %.40q: %s", ended.Status, ended.Text, ended.Error)
	}
	return err
}

// newSession creates a session and runs its first turn, which must end with a text.
func (b *bench) newSession(c *sdk.Client, text string) (api.SessionRef, error) {
	created, err := sdk.Call(b.ctx, c, api.SessionCreate, api.CreateParams{})
	session := api.SessionRef{SessionID: created.ID}
	if err != nil {
		return session, err
	}
	return session, b.turn(c, session, text)
}

// stored sums up the events of a session.
type stored struct{ events, bytes, goodCalls int }

func (b *bench) stored(c *sdk.Client, session string) (s stored, err error) {
	for event, err := range c.History(b.ctx, session) {
		if err != nil {
			return s, err
		}
		s.events, s.bytes = s.events+1, s.bytes+len(event.Encode())
		if event.Type != (api.ToolFinished{}).EventType() {
			continue
		}
		payload, err := event.Payload()
		if err != nil {
			return s, err
		}
		if result, _ := payload.(api.ToolFinished); result.Status == api.ToolOK && result.ExitCode == 0 {
			s.goodCalls++
		}
	}
	return s, nil
}
