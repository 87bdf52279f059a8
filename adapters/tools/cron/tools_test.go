package cron

import (
	"encoding/json"
	"fmt"
	"io"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

func TestTools(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		all := Tools(func() Service { return m })
		for _, one := range all {
			equal(t, one.Spec.Name+" is deferred", one.Deferred, true)
		}
		set, err := tool.NewSet(all...)
		must(t, err)
		prepare := func(name, input string) (tool.Call, error) {
			call, _, err := set.Prepare(&tool.Env{Environ: []string{"TZ=Asia/Tokyo"}}, api.ToolCall{Tool: name, Input: json.RawMessage(input)})
			return call, err
		}
		use := func(name, input string) string {
			call, err := prepare(name, input)
			must(t, err)
			equal(t, name+" is harmless", call.Effects.Harmless() && call.Effects.ReadOnly(), name == "CronList")
			result, err := call.Run(t.Context(), io.Discard)
			if err != nil {
				return result.Text + "error: " + err.Error()
			}
			return result.Text
		}
		_, err = prepare("CronCreate", `{"name":"a","cron":"soon","prompt":"p"}`)
		refused(t, err, "5 fields")
		equal(t, "list", use("CronList", `{}`), "There are no schedules.")
		for _, field := range []string{"permission_mode", "cwd"} {
			_, err = prepare("CronCreate", `{"name":"a","cron":"0 10 * * *","prompt":"p","`+field+`":"auto"}`)
			has(t, fmt.Sprint(err), `there is no field "`+field+`"`)
		}
		has(t, use("CronCreate", `{"name":"a","cron":"0 10 * * *","prompt":"p"}`), "next run: Sat 2000-01-01T10:00:00+09:00")
		equal(t, "what the model may not choose", m.first().Cwd+string(m.first().PermissionMode), "")
		has(t, use("RemoteTrigger", `{"name":"a"}`), "session a@00:00")
		has(t, use("CronList", `{}`), "run at 2000-01-01T09:00:00+09:00: session a@00:00")
		equal(t, "delete", use("CronDelete", `{"name":"a"}`), "Removed the schedule a.")
		equal(t, "again", use("CronDelete", `{"name":"a"}`), "error: there is no schedule \"a\"; `luc cron list` shows them")
	})
}
