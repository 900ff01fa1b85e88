package exec

import (
	"fmt"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A pass may hold this share of the free memory. Its filters are smaller still.
const passMemoryShare = 4

func (e *executor) openTransfer(n *plan.Transfer, at site) (stream, error) {
	run := 0
	// A round of a recursion keeps tables for later rounds, which need all their rows.
	for i := 0; i < len(n.Passes) && e.outer == nil; i++ {
		// A failed pass is left out. If the joins reach the row at fault, it fails again there.
		if e.runPass(n.Passes[i], at) == nil {
			run++
		}
		if err := e.check(); err != nil {
			return nil, err
		}
	}
	at.stats.setNote(func() string { return fmt.Sprintf("passes run: %d of %d", run, len(n.Passes)) })
	return e.open(n.Input)
}

// runPass gives the pass's targets their filters, and leaves its scan a note of the rows
// that remain, so that they are not tested again.
func (e *executor) runPass(p plan.Pass, at site) error {
	segments, _ := e.Tables(p.Scan.Table.ID).Segments()
	room := e.Memory.Room() / passMemoryShare
	if int64(segments.Rows()/8) > room {
		return errNoRoom
	}
	scratch, kept := at.memory.Child(), at.memory.Child()
	defer scratch.Close()
	survivors := scan.NewSurvivors(segments.Rows(), kept)
	keys, err := e.collectKeys(p, survivors, room, site{memory: scratch, stats: at.stats})
	if err != nil {
		kept.Close()
		return err
	}
	defer at.stats.timeSerial()()
	filters := make([]*join.Filter, len(p.Keys))
	for i, key := range p.Keys {
		bits := uint64(room)
		for _, to := range key.To {
			bits = min(bits, e.bitsWorthReading(to))
		}
		filters[i] = join.NewFilter(keys, i, bits, kept, e.threads)
	}
	if kept.Used() > room {
		kept.Close()
		return errNoRoom
	}
	for i, key := range p.Keys {
		for _, to := range key.To {
			target := e.filtersOf(to.Scan)
			target.Keys = append(slices.Clip(target.Keys), scan.KeyFilter{Column: to.Column, Filter: filters[i]})
		}
	}
	own := e.filtersOf(p.Scan)
	*own = scan.Filters{Survivors: survivors, Thinned: own.Thins()}
	return nil
}

// collectKeys reads the key columns of a pass, for as long as they take less than room.
func (e *executor) collectKeys(p plan.Pass, survivors scan.Survivors, room int64, at site) (*vector.Rows, error) {
	positioned := *p.Scan
	positioned.Cols = append(slices.Clip(p.Scan.Cols), expr.Column{Type: types.Of(types.Int8)})
	positioned.Fields = append(slices.Clip(p.Scan.Fields), catalog.PositionField)
	s := e.scanStored(&positioned, e.filtersOf(p.Scan), at, func(*scan.Table, int, int) {})
	var columns []int
	var kinds []types.Type
	for _, key := range p.Keys {
		columns, kinds = append(columns, key.Column), append(kinds, p.Scan.Cols[key.Column].Type)
	}
	s = s.then(at, within(at, room)).then(at, func(next push) push {
		return func(b *vector.Batch) error {
			survivors.Add(b.Columns[len(p.Scan.Cols)].Ints())
			return next(b)
		}
	})
	return e.collect(s.then(at, pick(columns)), kinds, at)
}
