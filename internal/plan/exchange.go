package plan

import (
	"fmt"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/memory"
)

// An ExchangeKind says where an Exchange's input runs, and who gets its rows.
type ExchangeKind uint8

// The kinds of exchange. All but a Gather lie below a Gather, with no Inline between.
const (
	Gather    ExchangeKind = iota // from all data nodes to the broker
	Broadcast                     // from all data nodes to each
	Shuffle                       // from all data nodes to the one that owns the row's key
	Inline                        // from the broker to each data node
	Keep                          // each data node has all rows, and keeps those whose key it owns
)

// An Exchange moves rows between the nodes of a cluster. With one node it does nothing,
// so any plan can also run whole on the broker.
type Exchange struct {
	Estimate
	Kind  ExchangeKind
	Input Node
	// Keys are hashed into Partitions buckets, each of which one node owns, as it does the
	// segments of the tables that have as many. With 0 there is a bucket for each node.
	Keys       []*expr.Expr
	Partitions int
	// Hot, unless nil, holds for the rows whose key is too frequent for one node. They stay
	// where they are, or if CopiesHot go to all nodes, to meet those that stayed.
	Hot       *expr.Expr
	CopiesHot bool
	// Bytes is how many are expected to cross the network.
	Bytes float64
	// Inlet stands for the exchange as an Origin, and so takes the filters of joins above.
	Inlet *Scan
}

// Columns implements Node.
func (n *Exchange) Columns() []expr.Column { return n.Input.Columns() }

// Inputs implements Node.
func (n *Exchange) Inputs() []*Node { return []*Node{&n.Input} }

// Remote lists the nodes below a Gather that the data nodes run, each before its inputs.
func (n *Exchange) Remote() (all []Node) {
	var visit func(Node)
	visit = func(node Node) {
		all = append(all, node)
		if x, ok := node.(*Exchange); !ok || x.Kind != Inline {
			for _, input := range node.Inputs() {
				visit(*input)
			}
		}
	}
	visit(n.Input)
	return all
}

func (n *Exchange) describe(add func(label, text string)) (title string) {
	keys := lists.Commas(n.Keys, (*expr.Expr).String)
	if n.Partitions > 0 {
		keys += fmt.Sprintf(", as tables of %d partitions", n.Partitions)
	}
	add("by", keys)
	if n.Hot != nil {
		add(map[bool]string{true: "hot keys, sent to all", false: "hot keys, left in place"}[n.CopiesHot], n.Hot.String())
	}
	add("estimated to move", memory.FormatSize(int64(min(n.Bytes, 1<<62))))
	return [...]string{"Gather", "Broadcast", "Shuffle", "Inline from the broker", "Keep own partitions"}[n.Kind]
}

func (p Parts) exchange(n *Exchange) {
	each(p.Expr, n.Keys)
	if n.Hot != nil {
		one(p.Expr, &n.Hot)
	}
}
