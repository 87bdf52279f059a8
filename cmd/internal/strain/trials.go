package strain

import (
	"errors"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// Trials returns every trial.
func Trials() []Trial {
	return append([]Trial{
		{Name: "a prompt of 31 MiB", load: largePrompts(1)},
		{Name: "eight prompts of 31 MiB", load: largePrompts(8)},
		{Name: "messages of 256 MiB", load: oversizedMessages},
		{Name: "piped input", load: pipedInput},
		{Name: "nesting and batches", Quick: true, load: nestingAndBatches},
		{Name: "queued prompts and waiting calls", load: queues},
		{Name: "a reply of 16 MiB", Quick: true, load: largeReplies(1)},
		{Name: "eight replies of 16 MiB", load: largeReplies(8)},
		{Name: "replies of 100 MiB", load: oversizedReplies},
		{Name: "a client that does not read", load: clientThatDoesNotRead},
		{Name: "settings files", load: settingsFiles},
		{Name: "fork of 143 MiB", prepare: largeSession, load: forkLargeSession},
		{Name: "export and import of 143 MiB", prepare: largeSession, load: copyLargeSession},
		{Name: "a turn in a session of 143 MiB", prepare: largeSession, load: continueLargeSession},
		{Name: "large prompts, replies and images together", load: mixedLoad},
	}, toolTrials()...)
}

// nearMessageLimit returns a prompt that takes 31 MiB as JSON.
func nearMessageLimit() string { return strings.Repeat("some words ", 31*mib/11) }

func largePrompts(count int) func(*trialEnv) error {
	return func(s *trialEnv) error {
		prompt := nearMessageLimit()
		return atOnce(count, func() error { return s.turn(api.StartParams{Prompt: prompt}) })
	}
}

func request(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

func oversizedMessages(s *trialEnv) error {
	message := request("turn/start", `{"prompt":"`+strings.Repeat("x", 256*mib)+`"}`)
	return atOnce(8, func() error { return s.sendRaw(message, "limit") })
}

func pipedInput(s *trialEnv) error {
	for code, input := range map[int]string{0: nearMessageLimit(), 2: text(256 * mib)} {
		cmd := s.Command("-p", "read this")
		cmd.Stdin = strings.NewReader(input)
		if result := rig.Start(cmd)(); result.Code != code {
			return fmt.Errorf("want exit %d, got %v", code, result)
		}
	}
	return nil
}

func nestingAndBatches(s *trialEnv) error {
	nested := func(depth int) string {
		return request("daemon/status", `{"x":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+`}`)
	}
	batch := func(size int) string {
		one := request("daemon/status", "{}")
		return "[" + strings.Repeat(one+",", size-1) + one + "]"
	}
	return errors.Join(
		s.sendRaw(nested(250), `"result"`),
		s.sendRaw(nested(15*mib), "256"),
		s.sendRaw(batch(1024), `"result"`),
		s.sendRaw(batch(400_000), "1024"),
		s.sendRaw("["+strings.Repeat("0,", 15*mib)+"0]", "1024"),
	)
}

func queues(s *trialEnv) error {
	s.answerWith(scripted.Reply{Text: "wait", Hold: make(chan struct{})})
	ref, err := s.newSession()
	if err != nil {
		return err
	}
	p := api.StartParams{SessionRef: ref, Prompt: text(16 << 10)}
	var last api.TurnRef
	for range 1 + 1000 {
		last, err = sdk.Call(s.ctx, s.client, api.TurnStart, p)
		if err != nil {
			return err
		}
	}
	for range 2000 {
		_, err := sdk.Call(s.ctx, s.client, api.TurnStart, p)
		if err := expectRefusal(err, "1000"); err != nil {
			return err
		}
	}
	wait := request("turn/wait", fmt.Sprintf(`{"session_id":%q,"turn_id":%q}`, ref.SessionID, last.TurnID))
	return s.sendRaw(strings.Repeat(wait+"\n", 100_000)+wait, "4096")
}

func largeReplies(count int) func(*trialEnv) error {
	return func(s *trialEnv) error {
		s.answerWith(scripted.Reply{Text: text(16*mib - 64<<10), DeltaSize: 16 << 10})
		return atOnce(count, func() error { return s.turn(api.StartParams{Prompt: "go"}) })
	}
}

func oversizedReplies(s *trialEnv) error {
	for _, deltaSize := range []int{16 << 10, 0} { // The reply comes in many events, and then in one.
		s.answerWith(scripted.Reply{Text: text(100 * mib), DeltaSize: deltaSize})
		if err := atOnce(4, func() error { return expectRefusal(s.turn(api.StartParams{Prompt: "go"}), "MiB") }); err != nil {
			return err
		}
	}
	return nil
}

func clientThatDoesNotRead(s *trialEnv) error {
	ref, err := s.newSession()
	if err != nil {
		return err
	}
	for range 50 {
		socket, err := sdk.Connect(s.ctx, s.options())
		if err != nil {
			return err
		}
		defer socket.Close()
		if err := socket.Send([]byte(request("session/attach", fmt.Sprintf(`{"session_id":%q}`, ref.SessionID)))); err != nil {
			return err
		}
	}
	s.answerWith(scripted.Reply{Text: text(8 * mib), DeltaSize: 16 << 10})
	for range 4 {
		if err := completeTurn(s.ctx, s.client, api.StartParams{SessionRef: ref, Prompt: "go"}); err != nil {
			return err
		}
	}
	return nil
}

func settingsFiles(s *trialEnv) error {
	const jsonFile, yamlFile = ".claude/settings.json", ".luc/config.yaml"
	work := func() error { return s.turn(api.StartParams{Prompt: "go"}) }
	items := func(count int) string { return "other: [" + strings.Repeat("0,", count) + "0]\n" }
	// The steps run in order, and each is tried even if an earlier step fails.
	return errors.Join(
		s.writeFile(jsonFile, `{"other":[`+strings.Repeat(`"seventeen letters",`, 4*mib/20-1)+`0]}`), atOnce(4, work),
		s.writeFile(jsonFile, `{"other":[`+strings.Repeat("0,", 2*mib-100)+`0]}`), expectRefusal(work(), "250"),
		s.writeHugeFile(jsonFile, "{"), expectRefusal(work(), "4 MiB"),
		s.writeFile(jsonFile, "{}"),
		// The unknown key shows that the file was parsed.
		s.writeFile(yamlFile, items(249_000)), atOnce(4, func() error { return expectRefusal(work(), "other") }),
		s.writeFile(yamlFile, items(2*mib-100)), expectRefusal(work(), "250"),
	)
}

// largeSession creates a session of 143 MiB with the name "large".
func largeSession(s *trialEnv) error {
	session, err := sdk.Call(s.ctx, s.client, api.SessionCreate, api.CreateParams{Name: "large"})
	if err != nil {
		return err
	}
	params := api.StartParams{SessionRef: api.SessionRef{SessionID: session.ID}, Prompt: strings.Repeat("some words ", 13*mib/11)}
	for range 11 {
		if err := completeTurn(s.ctx, s.client, params); err != nil {
			return err
		}
	}
	return nil
}

func forkLargeSession(s *trialEnv) error {
	_, err := sdk.Call(s.ctx, s.client, api.SessionFork, api.ForkParams{SessionRef: api.SessionRef{SessionID: "large"}})
	return err
}

func continueLargeSession(s *trialEnv) error {
	return completeTurn(s.ctx, s.client, api.StartParams{SessionRef: api.SessionRef{SessionID: "large"}, Prompt: "go on"})
}

func mixedLoad(s *trialEnv) error {
	s.answerWith(scripted.Reply{Text: text(16*mib - 64<<10), DeltaSize: 16 << 10})
	prompts := make(chan api.StartParams, 4)
	for range 2 {
		prompts <- api.StartParams{Prompt: nearMessageLimit()}
		prompts <- api.StartParams{Prompt: "look", Attachments: []api.Attachment{{Data: largestImage()}}}
	}
	return atOnce(len(prompts), func() error { return s.turn(<-prompts) })
}

func copyLargeSession(s *trialEnv) error {
	file, err := sdk.Call(s.ctx, s.client, api.SessionExport, api.SessionRef{SessionID: "large"})
	if err != nil {
		return err
	}
	_, err = sdk.Call(s.ctx, s.client, api.SessionImport, api.ImportParams{FileRef: file})
	return err
}
