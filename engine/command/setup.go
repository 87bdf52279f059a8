package command

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

func setupCommands() []Command {
	return []Command{
		{Name: "config", ArgumentHint: "[key [value]]", Description: "Show the settings, or set one of your own", Run: config},
		{Name: "login", ArgumentHint: "[provider]", Description: "Store a provider's key", Picker: api.PickKey, Run: login},
		{Name: "logout", ArgumentHint: "PROVIDER", Description: "Remove a stored key", Run: logout},
		{Name: "theme", ArgumentHint: "[name]", Description: "List the themes, or choose one", Picker: api.PickTheme, Run: theme},
		{
			Name:         "memory",
			ArgumentHint: "[rm NAME]",
			Description:  "List what the model has noted about the project, or remove a note",
			Run:          memory,
		},
		{Name: "hooks", Description: "List the hooks", Run: listAssets(api.KindHook)},
		{Name: "skills", ArgumentHint: "[name]", Description: "List the skills", Run: listAssets(api.KindSkill)},
		{
			Name:         "agents",
			ArgumentHint: "[name]",
			Description:  "List the types of subagent; /tasks shows those at work",
			Run:          listAssets(api.KindAgent),
		},
		{Name: "plugin", ArgumentHint: "[enable|disable|uninstall NAME]", Description: "List or switch the plugins", Run: plugin},
		{Name: "mcp", Description: "Show the MCP servers", Run: servers},
		{Name: "doctor", Description: "Check the set-up, with one small request to the provider", Run: doctor},
	}
}

func config(c Context, arguments string) (Result, error) {
	key, value := firstWord(arguments)
	if key == "set" || key == "show" || key == "get" {
		key, value = firstWord(value)
	}
	if value != "" {
		written, err := call(c, api.ConfigSet, api.SetParams{Cwd: c.Session.Home(), Key: key, Values: []string{value}})
		return Result{Text: strings.Join(append([]string{"Written to `" + written.Path + "`."}, written.Notes...), " ")}, err
	}
	shown, err := call(c, api.ConfigShow, api.ShowParams{Cwd: c.Session.Home(), Key: key})
	var lines []string
	for _, s := range shown.Settings {
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", s.Key, s.Value, s.Source))
	}
	return listing(append(lines, shown.Notes...), "That is not set."), err
}

// login takes no key, since a command is kept in the log.
func login(_ Context, provider string) (Result, error) {
	const longestName = 20
	if len(provider) > longestName || strings.Contains(provider, " ") || strings.HasPrefix(provider, "sk-") {
		return usageError("give only the provider's name: a key typed into a command would be kept in the session")
	}
	return say("To store a key, run `luc auth set %s` in a shell.", cmp.Or(provider, "PROVIDER")).withWish(api.WishLogin, provider), nil
}

func logout(c Context, provider string) (Result, error) {
	if provider == "" {
		return usageError("name the provider: /logout NAME; /provider lists them")
	}
	_, err := call(c, api.AuthUnset, api.ProviderRef{Provider: provider})
	return say("Removed the key for %s.", provider), err
}

func theme(c Context, name string) (Result, error) {
	runtime, err := call(c, api.RuntimeInspect, c.runtime())
	names := []string{"auto"}
	for _, t := range runtime.Themes {
		names = append(names, t.Name)
	}
	switch {
	case err != nil || name == "":
		return say("The theme is %s. There are: %s.", cmp.Or(runtime.UI.Theme, "auto"), strings.Join(names, ", ")), err
	case !slices.Contains(names, name):
		return usageError("there is no theme %.40q; there are: %s", name, strings.Join(names, ", "))
	}
	_, err = call(c, api.ConfigSet, api.SetParams{Cwd: c.Session.Home(), Key: "ui.theme", Values: []string{name}})
	return say("The theme is %s.", name).withWish(api.WishTheme, name), err
}

func memory(c Context, arguments string) (Result, error) {
	where := api.MemoryParams{Cwd: c.Session.Home()}
	switch verb, name := firstWord(arguments); verb {
	case "rm", "remove":
		_, err := call(c, api.MemoryDelete, api.MemoryRef{MemoryParams: where, Name: name})
		return say("The note is removed."), err
	case "", "list":
		notes, err := call(c, api.MemoryList, where)
		var lines []string
		for _, entry := range notes.Entries {
			lines = append(lines, entry.Name+": "+render.Line(entry.Description, 100))
		}
		return say("%s\n\nThe notes are files in `%s`.", listing(lines, "Nothing is noted yet.").Text, notes.Dir), err
	}
	return usageError("use /memory or /memory rm NAME; `luc memory` can also show and edit a note")
}

func listAssets(kind api.AssetKind) func(Context, string) (Result, error) {
	return func(c Context, name string) (Result, error) {
		runtime, err := call(c, api.RuntimeInspect, c.runtime())
		var lines []string
		for _, a := range runtime.Assets {
			switch {
			case a.Kind != kind || !strings.Contains(strings.ToLower(a.Name), strings.ToLower(name)):
			case name != "" || a.Description == "" || a.Held:
				lines = append(lines, strings.TrimSpace(render.Asset(a)+"\n"+render.Indent(a.Description, "    ")))
			default:
				lines = append(lines, a.Name+": "+render.Line(a.Description, 100))
			}
		}
		return listing(lines, "There are none."), err
	}
}

func plugin(c Context, arguments string) (Result, error) {
	verb, name := firstWord(arguments)
	named := api.Named{Where: api.Where{Cwd: c.Session.Home()}, Name: name}
	switch verb {
	case "enable", "disable":
		p, err := call(c, api.PluginEnable, api.EnableParams{Named: named, Enabled: verb == "enable"})
		return say("%s is %sd.", p.Name, verb), err
	case "uninstall":
		p, err := call(c, api.PluginUninstall, named)
		return say("%s is removed.", p.Name), err
	case "", "list":
		list, err := call(c, api.PluginList, named.Where)
		var lines []string
		for _, p := range list.Packages {
			line := p.Name + " " + p.Version
			if p.Disabled {
				line += " (disabled)"
			}
			lines = append(lines, line)
		}
		return listing(lines, "No plugin is installed."), err
	}
	return usageError("use /plugin with list, enable, disable or uninstall; `luc plugin install` shows what a plugin would run, and asks")
}

func servers(c Context, _ string) (Result, error) {
	list, err := call(c, api.MCPList, api.ServerParams{RuntimeParams: c.runtime(), Connect: true})
	var lines []string
	for _, s := range list.Servers {
		lines = append(lines, render.Server(s))
	}
	runtime, inspectErr := call(c, api.RuntimeInspect, c.runtime())
	for _, d := range runtime.Diagnostics {
		if d.Kind == api.KindServer && filepath.IsAbs(d.Source) { // a running server's faults are in its own line
			lines = append(lines, "! "+render.Safe(d.String()))
		}
	}
	err = cmp.Or(err, inspectErr)
	return listing(lines, "No MCP server is set up; `luc mcp add` adds one."), err
}

func doctor(c Context, _ string) (Result, error) {
	diagnosis, err := call(c, api.DaemonDoctor, api.DoctorParams{Cwd: c.Session.Home(), Model: c.Session.Model})
	var lines []string
	failure := ""
	for _, check := range diagnosis.Checks {
		lines = append(lines, render.Check(check))
		if check.Fatal {
			failure = "no turn could complete here: the check " + check.Name + " failed"
		}
	}
	result := listing(lines, "")
	result.Failure = failure
	return result, err
}
