package claude

import (
	"cmp"
	"hash/maphash"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/transcript"
)

const none = -1

// tree is the shape of a file's conversation. It keeps a few numbers for each row, and no text.
type tree struct {
	seed  maphash.Seed
	nodes []node
	// byID has the index of each node, by the hash of its uuid.
	byID map[uint64]int
	// leaf is the last message.
	leaf int
	// lostParent is the parent of the last damaged row, if that could be read.
	lostParent int

	name  string
	title string
}

type node struct {
	line int
	// parent is an earlier node, or none.
	parent int
	// replyID is the hash of the id of the reply that the row is a part of, or 0.
	replyID  uint64
	isResult bool
	// outlastsSummary marks the first of the rows that a later compaction kept.
	outlastsSummary bool
}

func newTree() *tree {
	return &tree{seed: maphash.MakeSeed(), byID: map[uint64]int{}, leaf: none, lostParent: none}
}

func (t *tree) find(uuid string) int {
	i, known := t.byID[maphash.String(t.seed, uuid)]
	if !known {
		return none
	}
	return i
}

func (t *tree) add(line transcript.Line) error {
	if line.Remains != "" {
		t.lostParent = t.find(gjson.Get(line.Remains, "parentUuid").Str)
	}
	r := parseRow(line.Object)
	kind := r["type"].Str
	switch kind {
	case "custom-title":
		t.name = r["customTitle"].Str
	case "ai-title":
		t.title = r["aiTitle"].Str
	}
	uuid := r["uuid"].Str
	_, inTree := r["parentUuid"]
	// A sidechain is a subagent's conversation, which older versions kept in the same file.
	if uuid == "" || !inTree || r["isSidechain"].Bool() || t.find(uuid) != none {
		return nil
	}

	n := node{line: line.Number, parent: t.parentOf(r)}
	switch kind {
	case "assistant":
		n.replyID = maphash.String(t.seed, r["message"].Get("id").Str)
		t.leaf = len(t.nodes)
	case "user":
		n.isResult = r["message"].Get("content.0.type").Str == "tool_result"
		t.leaf = len(t.nodes)
	case "system":
		head := t.find(r["compactMetadata"].Get("preservedSegment.headUuid").Str)
		if head != none {
			t.nodes[head].outlastsSummary = true
		}
	}
	t.byID[maphash.String(t.seed, uuid)] = len(t.nodes)
	t.nodes = append(t.nodes, n)
	t.lostParent = none
	return nil
}

// parentOf looks past a compaction, which starts a new root, and past a row that is lost.
func (t *tree) parentOf(r row) int {
	uuid := cmp.Or(r["parentUuid"].Str, r["logicalParentUuid"].Str)
	parent := t.find(uuid)
	switch {
	case uuid == "":
		return none
	case parent != none:
		return parent
	case t.lostParent != none:
		return t.lostParent
	}
	return len(t.nodes) - 1
}

// lastBranch returns, by line, the rows from the root to the last message. With them come
// the parallel calls and their results, each of which hangs from the tree by itself.
func (t *tree) lastBranch() map[int]node {
	branch := map[int]node{}
	for i := t.leaf; i != none; i = t.nodes[i].parent {
		branch[t.nodes[i].line] = t.nodes[i]
	}
	for _, n := range t.nodes {
		if n.parent == none {
			continue
		}
		parent := t.nodes[n.parent]
		_, parentCounts := branch[parent.line]
		sameReply := n.replyID != 0 && n.replyID == parent.replyID
		if parentCounts && (n.isResult || sameReply) {
			branch[n.line] = n
		}
	}
	return branch
}
