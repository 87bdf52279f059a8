package luc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

func aHook(id, events, rest string) string {
	return fmt.Sprintf("schema: luc.hook/v1\nid: %s\nevents: [%s]\nruntime: {command: sh run.sh, capabilities: [%s]}\n", id, events, rest)
}

// ends returns the hook.finished and hook.failed of a session.
func (s *session) ends(t *testing.T) <-chan protocol.HookStatus {
	ends := make(chan protocol.HookStatus, 1000)
	t.Cleanup(protocol.Subscribe(s.Session, func(e protocol.Event) {
		if e.Kind != "hook.started" {
			ends <- e.Payload.(protocol.HookStatus)
		}
	}))
	return ends
}

func TestQueuedRunsFinishAfterClose(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	ends, instance := s.ends(t), s.start(loadClean(t, tree{
		"hooks/a.yaml": aHook("a", "system.note", ""),
		"hooks/run.sh": `cat >>"$WORK/seen"; printf '{\n"type": "log"\n}{"type":"done"}'`,
	})[0])
	instance.Observe(api.Event{}, api.UserMessage{Text: "unwanted"})
	for i := range 10 {
		instance.Observe(api.Event{Seq: uint64(i)}, api.Note{Text: fmt.Sprint("note ", i)})
	}
	instance.Close(hook.Ending)
	for range 10 {
		if end := <-ends; end.Error != "" || end.EventKind != "system.note" {
			t.Errorf("got %+v", end)
		}
	}
	seen := string(must(os.ReadFile(filepath.Join(s.Dir, "seen"))))
	wantText(t, seen, `"content":"note 0"`, `"content":"note 9"`, `"provider":"p"`, `"root":"`+s.Dir, "hooks.live_events")
}

func TestAFailedHookIsReported(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`echo why >&2; exit 1`: "exit status 1; its standard error: why", `echo '{"type":"error","message":"no"}'`: "system.note: no", `echo text`: "JSON",
	} {
		s := newSession(t)
		ends := s.ends(t)
		s.start(loadClean(t, tree{"hooks/a.yaml": aHook("a", "system.note", ""), "hooks/run.sh": script})[0]).Observe(api.Event{}, api.Note{Text: "a"})
		if wantText(t, (<-s.reports).String(), "a.yaml", want); (<-ends).Error == "" {
			t.Error("there was no hook.failed")
		}
	}
}

func TestADialogDoesNotOutliveCloseForLong(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	var instance hook.Instance
	s.Act = func(ctx context.Context, _ string, _ api.ClientAction) (api.ActionResult, error) {
		instance.Close(hook.Ending)
		<-ctx.Done()
		return api.ActionResult{}, ctx.Err()
	}
	instance = s.start(loadClean(t, tree{
		"hooks/a.yaml": aHook("a", "system.note", "client_actions") + "delivery: {timeout_seconds: 1}",
		"hooks/run.sh": `echo '{"type":"client_action","action":{"kind":"modal.open","blocking":true}}'; cat >/dev/null`,
	})[0])
	instance.Observe(api.Event{}, api.Note{Text: "a"})
	wantText(t, (<-s.reports).Message, "timed out")
}

// Each hook answers every event with an action whose events it has asked for.
func TestHooksCannotLoop(t *testing.T) {
	for kind, action := range map[string]string{
		"timeline.note": `{"kind":"timeline.note","title":"t","body":"'$$'"}`,
		"tool.finished": `{"kind":"tool.run","tool_name":"t"}`,
		"hook.finished": `{"kind":"view.refresh"}`,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSession(t)
			var mu sync.Mutex
			var instances []hook.Instance
			actors := make(chan string, 1000)
			s.Act = func(_ context.Context, by string, a api.ClientAction) (api.ActionResult, error) {
				mu.Lock()
				defer mu.Unlock()
				defer func() { actors <- by }()
				for _, instance := range instances {
					switch a.Kind {
					case api.ActNote:
						instance.Observe(api.Event{}, api.Note{Title: a.Title, Text: a.Body})
					case api.ActTool:
						instance.Observe(api.Event{}, api.ToolRequested{ToolCall: api.ToolCall{CallID: a.ID}, By: by})
						instance.Observe(api.Event{}, api.ToolFinished{CallID: a.ID})
					}
				}
				return api.ActionResult{}, nil
			}
			ends, assets := s.ends(t), loadClean(t, tree{
				"hooks/a.yaml": aHook("a", "message.user, "+kind, "client_actions"), "hooks/b.yaml": aHook("b", kind, "client_actions"),
				"hooks/run.sh": `read -r event; echo '{"type":"client_action","action":` + action + `}'; read -r reply`,
			})
			instances = append(instances, s.start(assets[0]), s.start(assets[1]))
			instances[0].Observe(api.Event{}, api.UserMessage{Text: "go"})
			<-ends
			first, second := <-actors, <-actors
			for _, instance := range instances {
				instance.Close(hook.Ending)
			}
			slots := s.Shared(slotsKey, func() any { return nil }).(chan struct{})
			for range cap(slots) { // all are free once the runs have ended
				slots <- struct{}{}
			}
			if first != "hook a" || second != "follow-up hook b" || len(actors) > 0 || len(ends) > 0 {
				t.Errorf("%s and %s acted, and %d more; %d more ended", first, second, len(actors), len(ends))
			}
		})
	}
}

func TestWhatACauseReaches(t *testing.T) {
	first := cause{}.next("a")
	second := parseCause(first.String()).next("b")
	if !parseCause("/command").reaches("a") || first.reaches("a") || !first.reaches("b") || parseCause(second.String()).reaches("a") {
		t.Errorf("got %+v, then %+v", first, second)
	}
}

func TestTheQueueIsBounded(t *testing.T) {
	s := newSession(t)
	synctest.Test(t, func(t *testing.T) {
		const hooks = 5
		var started, drops atomic.Int32
		release := make(chan struct{})
		run := func() {
			started.Add(1)
			<-release
		}
		for i := range hooks {
			q := newHookQueue(s.Session, func() { drops.Add(1) })
			for range 2 * maxWaiting {
				q.add(run)
				synctest.Wait()
			}
			if got := int(started.Load()); got != min((i+1)*maxRunsOfHook, maxRunsOfSession) {
				t.Errorf("%d hooks have %d runs", i+1, got)
			}
		}
		close(release)
		synctest.Wait()
		if started.Load() != hooks*(maxWaiting+maxRunsOfHook) || drops.Load() != hooks {
			t.Errorf("%d ran, and %d drops were reported", started.Load(), drops.Load())
		}
	})
}
