package run

import (
	"maps"
	"testing"
)

func TestWhoWrites(t *testing.T) {
	const initPID, shell, self, other = 1, 10, 20, 30
	for name, test := range map[string]struct {
		shell, other process
		want         writerRole
	}{
		"a pipeline":                        {other: process{holdsPipe: true, printsToPipe: true}, want: writerProducer},
		"a program that opened the FIFO":    {other: process{holdsPipe: true}, want: writerProducer},
		"a parent that prints into it":      {shell: process{holdsPipe: true, printsToPipe: true}, want: writerProducer},
		"a pipeline under sudo":             {other: process{hidden: true, group: self}, want: writerProducer},
		"a caller":                          {shell: process{holdsPipe: true}, want: writerCaller},
		"a caller whose child inherited it": {shell: process{holdsPipe: true}, other: process{holdsPipe: true}, want: writerCaller},
		"a caller of another user":          {shell: process{hidden: true}, want: writerCaller},
		"only another job is out of sight":  {other: process{hidden: true, group: other}, want: writerUnknown},
		"nobody in sight":                   {want: writerUnknown},
	} {
		test.shell.parent = initPID
		test.other.parent = shell
		processes := map[int]process{initPID: {hidden: true}, shell: test.shell, self: {parent: shell, group: self}, other: test.other}
		got, _ := whoWrites(processes, self)
		if got != test.want {
			t.Errorf("%s: got role %d, want %d", name, got, test.want)
		}
	}
}

// lsofSample is written by hand, in the format that lsof documents.
const lsofSample = "p10\nf5\nau\ntunix\nd0xd\nn->0xc\nf6\naw\ntFIFO\nn/tmp/f\n" +
	"p20\nf0\na \ntPIPE\nd0xa\nn->0xb\nf3\nau\ntunix\nd0xc\nn->0xd\nf4\nar\ntFIFO\nn/tmp/f\n" +
	"p30\nf1\na \ntPIPE\nd0xb\nn->0xa\n"

func TestLsofShowsTheOtherEnd(t *testing.T) {
	for fd, want := range map[int]map[int]process{
		0: {10: {}, 20: {}, 30: {holdsPipe: true, printsToPipe: true}},
		3: {10: {holdsPipe: true}, 20: {}, 30: {}},
		4: {10: {holdsPipe: true}, 20: {}, 30: {}},
		9: {10: {}, 20: {}, 30: {}},
	} {
		got := parseLsof(lsofSample, 20, fd)
		if !maps.Equal(got, want) {
			t.Errorf("fd %d: got %v, want %v", fd, got, want)
		}
	}
}

func FuzzParseLsof(f *testing.F) {
	f.Add(lsofSample)
	f.Fuzz(func(t *testing.T, listing string) {
		for pid, p := range parseLsof(listing, 20, 0) {
			if p.printsToPipe && !p.holdsPipe {
				t.Errorf("process %d prints into a pipe that it does not hold", pid)
			}
		}
	})
}
