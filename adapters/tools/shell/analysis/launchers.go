package analysis

import "sync"

// launcher is a program that runs the command in its arguments.
type launcher struct {
	grammar
	skip      int    // operands before the command
	chdir     string // options that name the command's directory
	scripts   string // options whose value a shell runs
	joins     bool   // a shell runs the operands, joined
	assigns   bool   // NAME=value may come before the command
	authority bool   // it does more than run the command, so it is no wrapper
	elsewhere bool   // the command sees other files
}

var launchers = sync.OnceValue(func() map[string]*launcher {
	return map[string]*launcher{
		"env": {assigns: true, chdir: "-C --chdir", scripts: "-S --split-string", grammar: grammar{
			texts: "-u --unset -C --chdir -S --split-string", flags: "-i --ignore-environment -0 --null -v"}},
		"command": {grammar: grammar{flags: "-p -v -V"}},
		"builtin": {grammar: grammar{flags: "--"}},
		"exec":    {grammar: grammar{flags: "-c"}},
		"nohup":   {grammar: grammar{flags: "--"}},
		"time":    {grammar: grammar{texts: "-f --format", writes: "-o --output", flags: "-p -v -l -a -q --verbose --portability"}},
		"timeout": {skip: 1, grammar: grammar{texts: "-s --signal -k --kill-after", flags: "-v --verbose --foreground --preserve-status"}},
		"nice":    {grammar: grammar{texts: "-n --adjustment", flags: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"}},
		"ionice":  {grammar: grammar{texts: "-c -n --class --classdata", flags: "-t"}},
		"stdbuf":  {grammar: grammar{texts: "-i -o -e --input --output --error", flags: "--"}},
		"setsid":  {grammar: grammar{flags: "-c -f -w --ctty --fork --wait"}},
		"xargs": {grammar: grammar{texts: "-I -n -P -L -d -E -s --max-args --max-procs --delimiter --max-chars", reads: "-a --arg-file",
			attached: "-i -l -e --replace", flags: "-0 -r -t -x --null --no-run-if-empty --verbose --exit"}},

		"sudo": {authority: true, assigns: true, chdir: "-D --chdir", grammar: grammar{
			texts: "-u -g -p -C -D -T --user --group --prompt --chdir", attached: "--preserve-env", flags: "-A -b -E -H -k -n -P -S --non-interactive"}},
		"doas":       {authority: true, grammar: grammar{texts: "-u", flags: "-n"}},
		"pkexec":     {authority: true, elsewhere: true, grammar: grammar{texts: "--user", flags: "--keep-cwd"}},
		"su":         {authority: true, skip: 1, scripts: "-c --command", grammar: grammar{texts: "-c --command", flags: "-l -m -p"}},
		"runuser":    {authority: true, scripts: "-c --command", grammar: grammar{texts: "-c --command -u -g", flags: "-l -m -p"}},
		"chroot":     {authority: true, elsewhere: true, skip: 1, grammar: grammar{texts: "--userspec --groups", flags: "--skip-chdir"}},
		"nsenter":    {authority: true, elsewhere: true, grammar: grammar{texts: "-t --target", flags: "-a -m -u -i -n -p -U"}},
		"unshare":    {authority: true, grammar: grammar{flags: "-m -u -i -n -p -U -r -f -c --fork --map-root-user"}},
		"flock":      {authority: true, skip: 1, scripts: "-c --command", grammar: grammar{texts: "-w -E -c --command --timeout", flags: "-s -x -n -o -u"}},
		"taskset":    {authority: true, skip: 1, grammar: grammar{flags: "-a -c"}},
		"chrt":       {authority: true, skip: 1, grammar: grammar{flags: "-b -f -i -o -r"}},
		"strace":     {authority: true, grammar: grammar{texts: "-e -s -p", writes: "-o", flags: "-f -c -t -T -y -q -v"}},
		"busybox":    {authority: true, grammar: grammar{flags: "--"}},
		"fakeroot":   {authority: true, grammar: grammar{flags: "-u"}},
		"caffeinate": {authority: true, grammar: grammar{texts: "-t -w", flags: "-d -i -m -s -u"}},
		"watch":      {authority: true, joins: true, grammar: grammar{texts: "-n --interval", flags: "-d -t -b -e -g -c -x"}},
		"ssh": {authority: true, elsewhere: true, joins: true, skip: 1, grammar: grammar{
			texts: "-b -c -D -e -J -L -l -m -o -p -R -W", reads: "-i -F", flags: "-4 -6 -A -a -C -f -N -n -q -T -t -v -X -x -Y"}},
	}
})
