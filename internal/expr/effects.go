package expr

import (
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// NextCount returns a bigint that takes a counter's next value, from 0, on each row.
func NextCount(counter int64) *Expr {
	return internal("next count").node(types.Of(types.Int8), Bigint(counter))
}

// Counts reports whether e holds a NextCount, and so depends on the order of rows.
func (e *Expr) Counts() bool {
	return e.Contains(func(part *Expr) bool { return part.Op == OpCall && part.Func == "next count" })
}

// addEffects adds the functions that act on the database.
func (r *registry) addEffects() {
	r.define("next count(int8) int8", nil).vectorized(compileNextCount).volatile = true
	r.define("backup(text) text", func(c *call, a []value) (value, error) { return a[0], c.env.Actions.Backup(a[0].Str) }).volatile = true
	for _, offsets := range []string{"text", "json", "jsonb"} {
		r.define("wait_for_offsets(text,"+offsets+") bool", func(c *call, a []value) (value, error) {
			return types.BoolValue(true), c.env.Actions.WaitForOffsets(a[0].Str, a[1].Str)
		}).volatile = true
	}
	r.define("wait_for_lsn(text) bool", func(c *call, a []value) (value, error) {
		return types.BoolValue(true), c.env.Actions.WaitForLSN(a[0].Str, nil)
	}).volatile = true
	r.define("wait_for_lsn(text,text) bool", func(c *call, a []value) (value, error) {
		return types.BoolValue(true), c.env.Actions.WaitForLSN(a[0].Str, &a[1].Str)
	}).volatile = true
	signal := func(name string, terminate bool) {
		r.define(name+"(int4) bool", func(c *call, a []value) (value, error) {
			found, err := c.env.Actions.SignalBackend(a[0].Int, terminate)
			return types.BoolValue(found), err
		}).volatile = true
	}
	signal("pg_cancel_backend", false)
	signal("pg_terminate_backend", true)
	r.define("cancel_query(int8) bool", func(c *call, a []value) (value, error) {
		cancelled, err := c.env.Actions.CancelQuery(a[0].Int)
		return types.BoolValue(cancelled), err
	}).volatile = true
}

func compileNextCount(e *Expr, env *Env) batchFunc {
	return func(out *vector.Vector, _ []*vector.Vector, n int) error {
		first, counts := env.Count(e.Args[0].Value.Int, n), out.ResetInts(e.Type, n)
		for i := range counts {
			counts[i] = first + int64(i)
		}
		return nil
	}
}
