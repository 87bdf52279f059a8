package trigram

// watchLimit returns 0: on macOS, file events arrive some time after the write.
func watchLimit() int { return 0 }

type watches struct{ budget *watchBudget }

func (w *watches) hasRoom() bool       { return w.budget.hasRoom() }
func (*watches) add(int, string) int32 { return 0 }
func (*watches) remove(int32)          {}
func (*watches) isQuiet(int32) bool    { return false }
func (*watches) drain()                {}
func (*watches) close()                {}
