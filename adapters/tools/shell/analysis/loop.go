package analysis

import "mvdan.cc/sh/v3/syntax"

// loop walks a round again and again, until one finds nothing new.
func (a *analyzer) loop(round func()) {
	for a.enter() {
		before, learnt := a.state, a.learnt()
		passed := a.track(round)
		a.leave()
		a.state = a.widen(before, passed)
		if a.state.equal(before) && a.learnt() == learnt {
			return
		}
	}
}

// learnt grows with all that the analyzer knows outside its state.
func (a *analyzer) learnt() int {
	n := len(a.functions) + len(a.frozen)
	if a.hasArrays {
		n++
	}
	return n
}

func (a *analyzer) forLoop(n *syntax.ForClause) {
	switch loop := n.Loop.(type) {
	case *syntax.CStyleLoop:
		a.arithmetic(loop.Init)
		a.loop(func() { a.arithmetic(loop.Cond); a.stmts(n.Do); a.arithmetic(loop.Post) })
	case *syntax.WordIter:
		var each value
		for i, item := range a.arguments(loop.Items) {
			if i == 0 {
				each = item.value
			}
			each = each.or(item.value)
		}
		if n.Select {
			each = value{}
		}
		a.perhaps(func() {
			a.set(loop.Name.Value, each, false)
			a.loop(func() { a.set(loop.Name.Value, each, false); a.stmts(n.Do) })
		})
	}
}
