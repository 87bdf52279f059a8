package analysis

import "sync"

// launcherSpec is a program that runs the command in its arguments.
type launcherSpec struct {
	grammar
	skip      int    // operands before the command
	chdir     string // options that name the command's directory
	scripts   string // options whose value a shell runs
	joins     bool   // a shell runs the operands, joined
	assigns   bool   // NAME=value may come before the command
	doesMore  bool   // it does more than run the command, so it is not a mere wrapper
	elsewhere bool   // the command sees other files
}

var launchers = sync.OnceValue(func() map[string]*launcherSpec {
	return map[string]*launcherSpec{
		"env": {assigns: true, chdir: "-C --chdir", scripts: "-S --split-string", grammar: grammar{
			valued: "-u --unset -C --chdir -S --split-string", flags: "-i --ignore-environment -0 --null -v"}},
		"command": {grammar: grammar{flags: "-p -v -V"}},
		"builtin": {grammar: grammar{flags: "--"}},
		"exec":    {grammar: grammar{flags: "-c"}},
		"nohup":   {grammar: grammar{flags: "--"}},
		"time":    {grammar: grammar{valued: "-f --format", writes: "-o --output", flags: "-p -v -l -a -q --verbose --portability"}},
		"timeout": {skip: 1, grammar: grammar{valued: "-s --signal -k --kill-after", flags: "-v --verbose --foreground --preserve-status"}},
		"nice":    {grammar: grammar{valued: "-n --adjustment", flags: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"}},
		"ionice":  {grammar: grammar{valued: "-c -n --class --classdata", flags: "-t"}},
		"stdbuf":  {grammar: grammar{valued: "-i -o -e --input --output --error", flags: "--"}},
		"setsid":  {grammar: grammar{flags: "-c -f -w --ctty --fork --wait"}},
		"xargs": {grammar: grammar{valued: "-I -n -P -L -d -E -s --max-args --max-procs --delimiter --max-chars", reads: "-a --arg-file",
			attached: "-i -l -e --replace", flags: "-0 -r -t -x --null --no-run-if-empty --verbose --exit"}},

		"sudo": {doesMore: true, assigns: true, chdir: "-D --chdir", grammar: grammar{
			valued: "-u -g -p -C -D -T --user --group --prompt --chdir", attached: "--preserve-env",
			flags: "-A -b -E -H -k -n -P -S --non-interactive"}},
		"doas":    {doesMore: true, grammar: grammar{valued: "-u", flags: "-n"}},
		"pkexec":  {doesMore: true, elsewhere: true, grammar: grammar{valued: "--user", flags: "--keep-cwd"}},
		"su":      {doesMore: true, skip: 1, scripts: "-c --command", grammar: grammar{valued: "-c --command", flags: "-l -m -p"}},
		"runuser": {doesMore: true, scripts: "-c --command", grammar: grammar{valued: "-c --command -u -g", flags: "-l -m -p"}},
		"chroot":  {doesMore: true, elsewhere: true, skip: 1, grammar: grammar{valued: "--userspec --groups", flags: "--skip-chdir"}},
		"nsenter": {doesMore: true, elsewhere: true, grammar: grammar{valued: "-t --target", flags: "-a -m -u -i -n -p -U"}},
		"unshare": {doesMore: true, grammar: grammar{flags: "-m -u -i -n -p -U -r -f -c --fork --map-root-user"}},
		"flock": {doesMore: true, skip: 1, scripts: "-c --command", grammar: grammar{
			valued: "-w -E -c --command --timeout", flags: "-s -x -n -o -u"}},
		"taskset":    {doesMore: true, skip: 1, grammar: grammar{flags: "-a -c"}},
		"chrt":       {doesMore: true, skip: 1, grammar: grammar{flags: "-b -f -i -o -r"}},
		"strace":     {doesMore: true, grammar: grammar{valued: "-e -s -p", writes: "-o", flags: "-f -c -t -T -y -q -v"}},
		"busybox":    {doesMore: true, grammar: grammar{flags: "--"}},
		"fakeroot":   {doesMore: true, grammar: grammar{flags: "-u"}},
		"caffeinate": {doesMore: true, grammar: grammar{valued: "-t -w", flags: "-d -i -m -s -u"}},
		"watch":      {doesMore: true, joins: true, grammar: grammar{valued: "-n --interval", flags: "-d -t -b -e -g -c -x"}},
		"ssh": {doesMore: true, elsewhere: true, joins: true, skip: 1, grammar: grammar{
			valued: "-b -c -D -e -J -L -l -m -o -p -R -W", reads: "-i -F", flags: "-4 -6 -A -a -C -f -N -n -q -T -t -v -X -x -Y"}},
	}
})
