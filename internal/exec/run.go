// Package exec runs plans, as pipelines that push batches from a source through
// operators into a sink. Workers share the source, and each has its own operators.
//
// Opening a node runs all that it must wait for, such as a join's build side, and
// returns the stream that is left.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/joincache"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/table"
)

// Options is what a plan runs with.
type Options struct {
	Threads int
	Env     *expr.Env
	// Memory is the query's own account, which the caller closes.
	Memory *memory.Account
	// Spill, unless nil, lets operators go to disk.
	Spill  *spill.Space
	Tables func(catalog.TableID) *table.Version
	// Kept gives cached tables and links. The caller releases it.
	Kept *joincache.Lease
	// Long makes the workers give way to short queries.
	Long bool
	// Unfiltered keeps joins from handing their keys down to scans.
	Unfiltered bool
	// Reuse, unless nil, is that of the plan. It cannot go with a Profile.
	Reuse   *Reuse
	Network Network
	// Profile and Progress are filled in, unless they are nil.
	Profile  *Profile
	Progress *Progress
}

// An executor runs one plan, or one round of a recursive one.
type executor struct {
	Options
	ctx     context.Context
	threads parallel.Threads

	filters      map[*plan.Scan]*scan.Filters
	shared       map[*plan.Shared]*spill.Spool
	inlined      map[*plan.Exchange]*spill.Spool
	files        []format.Scan
	afterSuccess []func()

	// Of a round: the executor of the Recursive, and what lasts between rounds.
	outer  *executor
	last   workTable
	builds map[*plan.Join]*builtSide
}

// Run sends all rows of the optimised plan to the sink.
func Run(ctx context.Context, root plan.Node, options Options, sink Sink) error {
	options.Threads = max(options.Threads, 1)
	options.Progress.begin(root)
	e := newExecutor(ctx, options)
	s, err := e.open(root)
	if err == nil {
		err = e.drive(s, sink.start(plan.Types(root.Columns()), e.work(site{memory: e.Memory.Child()})))
	}
	if closeErr := e.closeFiles(); err == nil {
		err = closeErr
	}
	for i := 0; i < len(e.afterSuccess) && err == nil; i++ {
		e.afterSuccess[i]()
	}
	return err
}

func newExecutor(ctx context.Context, options Options) *executor {
	return &executor{Options: options, ctx: ctx, threads: parallel.Threads(options.Threads)}
}

func (e *executor) closeFiles() (err error) {
	for _, file := range e.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

// pause is check for a worker, which may first let others run.
func (e *executor) pause(courtesy *parallel.Courtesy) error {
	if e.Long {
		courtesy.Offer()
	}
	return e.check()
}

// check is called between batches.
func (e *executor) check() error {
	if err := e.ctx.Err(); err != nil {
		return err
	}
	return cmp.Or(e.Spill.Err(), e.Memory.Err())
}

// A site is one run of one node. Its memory is freed when the node's stream has ended.
type site struct {
	memory *memory.Account
	stats  *nodeStats // nil without a Profile
}

func (e *executor) siteOf(node plan.Node) site {
	account := e.Memory.Child()
	return site{memory: account, stats: e.Profile.start(node, account)}
}

func (e *executor) open(node plan.Node) (stream, error) {
	if e.Reuse != nil && e.Reuse.idle[node] != nil {
		return e.openLookUp(node, e.Reuse.idle[node])
	}
	at := e.siteOf(node)
	s, err := e.openNode(node, at)
	if at.stats != nil {
		s = s.then(at, at.stats.countRows)
	}
	switch node.(type) {
	case *plan.Scan, *plan.Filter, *plan.Project, *plan.Values: // they hold nothing
		return s, err
	}
	return s.holding(at.memory), err
}

func (e *executor) openNode(node plan.Node, at site) (stream, error) {
	switch n := node.(type) {
	case *plan.Scan:
		return e.openScan(n, at)
	case *plan.Values:
		return openValues(n, at), nil
	case *plan.Filter:
		input, err := e.open(n.Input)
		return e.filtered(input, at, n.Conds, n.Columns()), err
	case *plan.Project:
		input, err := e.open(n.Input)
		if slices.ContainsFunc(n.Exprs, (*expr.Expr).Counts) {
			input = input.serially()
		}
		return input.then(at, e.project(n.Exprs, n.Input.Columns())), err
	case *plan.Join:
		if n.Strategy == plan.Merge {
			return e.openMerge(n, at)
		}
		return e.openJoin(n, at)
	case *given:
		return n.stream, nil
	case *plan.AsOfJoin:
		return e.openJoin(&n.Join, at)
	case *plan.Intersect:
		return e.openIntersect(n, at)
	case *plan.Exchange:
		return e.openExchange(n, at)
	case *plan.Transfer:
		return e.openTransfer(n, at)
	case *plan.Aggregate:
		return e.openAggregate(n, at)
	case *plan.Window:
		return e.openWindow(n, at)
	case *plan.Sort:
		return e.openSort(n, at)
	case *plan.Limit:
		return e.openLimit(n, at)
	case *plan.Union:
		return e.openUnion(n)
	case *plan.Expand:
		return e.openExpand(n, at)
	case *plan.SharedScan:
		return e.openShared(n, at)
	case *plan.Recursive:
		return e.openRecursive(n, at)
	case *plan.WorkScan:
		return e.openWork(n, at), nil
	}
	return nil, fmt.Errorf("exec: cannot run a %T", node)
}
