package fragment

// MaxReply bounds the bytes that are kept of one reply.
const MaxReply = 16 << 20

// blockCost makes MaxReply bound the number of blocks too.
const blockCost = 4 << 10

// Budget counts what a decoder keeps. The zero value has spent nothing.
type Budget struct{ spent int }

// Spend counts bytes that are kept outside a Text.
func (b *Budget) Spend(bytes int) { b.spent += bytes }

// SpendBlock counts one more block or call.
func (b *Budget) SpendBlock() { b.spent += blockCost }

// Exceeded reports whether the reply has passed MaxReply.
func (b *Budget) Exceeded() bool { return b.spent > MaxReply }
