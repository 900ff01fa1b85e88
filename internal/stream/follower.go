package stream

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	// idleEvery is how often a follower may commit only to say that the source has moved on.
	idleEvery = 500 * time.Millisecond
	// askTimeout bounds a question to the source that waits for no lock.
	askTimeout = 30 * time.Second
	// These bound the wait for a change of definition to show at the source. One whose rows have
	// come has committed, but may be waiting for this very reader as a synchronous standby.
	// Any other may as well be a long one that is still at work.
	committedPatience, openPatience = 5 * time.Second, 100 * time.Millisecond

	lockNotAvailable sqlerr.Code = "55P03"

	copyAgain = "ALTER SUBSCRIPTION … REFRESH PUBLICATION copies all tables again."
)

// A follower is one attempt to keep the tables of a subscription to PostgreSQL current. The
// place in the source's log commits with the rows, and only then is the slot told of it.
type follower struct {
	*reader
	progress engine.Progress // as committed
	// control is for questions, as the session that streams takes none.
	control *postgres.Conn
	types   postgres.Types
	stream  *postgres.Stream
	// held is what has been taken from the stream, and not committed.
	held  postgres.Backlog
	limit int

	nextSurvey, nextIdle time.Time
	surveyed             postgres.LSN
	// partitions are those that the last survey saw; empty if no published table has any.
	partitions string
}

// follow goes on until something fails. It returns nil if the subscription has stopped.
func (r *reader) follow(ctx context.Context) error {
	p, err := r.db.Progress(r.subscription)
	if err != nil || p.Stopped != "" {
		return err
	}
	f := &follower{reader: r, progress: p, limit: batchBytes(r.db.Stats().MemoryLimit)}
	if p.Copied && r.db.Durable() {
		r.notePlaced()
	}
	err = postgres.Following.With(ctx, r.subscription.Connection, func(control *postgres.Conn) error {
		f.control = control
		err := control.Run(ctx, "SET lock_timeout = '100ms'") // see survey
		if err == nil {
			err = postgres.Replicating.With(ctx, r.subscription.Connection, func(c *postgres.Conn) error { return f.run(ctx, c) })
		}
		if !f.progress.Copied && (cannotBeFollowed(err) || errors.Is(err, context.Canceled)) {
			// No attempt follows soon, and the slot would hold the source's log back for nothing.
			limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			_ = f.releaseSlot(limited) // or else the next attempt does
		}
		return err
	})
	if !cannotBeFollowed(err) {
		return err
	}
	if err := f.checkLatest(ctx); err != nil {
		return err
	}
	cause := sqlerr.From(err)
	return &gap{strings.Join(slices.DeleteFunc([]string{cause.Error(), cause.Detail, cause.Hint}, func(part string) bool { return part == "" }), "; ")}
}

// checkLatest fails if another node has read on, or a commit that seemed to fail did not. Only a commit can tell.
func (f *follower) checkLatest(ctx context.Context) error {
	return f.replace(ctx, f.progress, func(*engine.Progress) {})
}

// releaseSlot drops the slot of a copy that was not finished, or is to be made again.
func (f *follower) releaseSlot(ctx context.Context) error {
	if f.progress.Slot == "" {
		return nil
	}
	if err := f.checkLatest(ctx); err != nil {
		return err
	}
	return f.control.DropSlot(ctx, f.progress.Slot, f.progress.LSN)
}

// cannotBeFollowed reports whether a failure lies in the data or in a definition, and so will not pass.
func cannotBeFollowed(err error) bool {
	cause, ours := errors.AsType[*sqlerr.Error](err)
	return ours && (slices.Contains([]string{"0A", "21", "22", "23", "2B", "54"}, string(cause.Code[:2])) ||
		slices.Contains([]sqlerr.Code{sqlerr.UndefinedObject, sqlerr.DuplicateTable, sqlerr.InvalidTableDefinition, sqlerr.ReservedName}, cause.Code))
}

func (f *follower) run(ctx context.Context, c *postgres.Conn) (err error) {
	// A database in memory has a slot that ends with its session, or a crash would leave it for ever.
	if !f.progress.Copied || !f.db.Durable() {
		if err := f.copyAll(ctx, c); err != nil {
			return err
		}
	}
	f.notePlaced()
	f.stream, err = c.Stream(ctx, f.progress.Slot, f.subscription.Publications, f.progress.LSN, f.limit)
	if err == nil {
		defer f.stream.Close()
	}
	// Only now can no other reader move it.
	if lost := f.checkSlot(ctx); lost != nil {
		return lost
	}
	if err == nil && len(f.outdated) > 0 {
		err = f.refresh(ctx)
	}
	for err == nil {
		err = f.step(ctx)
	}
	return err
}

func (f *follower) checkSlot(ctx context.Context) error {
	slot, err := f.control.Slot(ctx, f.progress.Slot)
	if err != nil {
		return err
	}
	end, err := f.control.End(ctx)
	var cause string
	switch {
	case err != nil:
		return err
	case slot == nil:
		cause = "is gone from the source"
	case slot.Lost:
		cause = "has lost changes, as the source has removed their log"
	case slot.Confirmed > f.progress.LSN:
		cause = "has been read beyond what this database holds, as by the original of a backup"
	case end < f.progress.LSN:
		cause = "is on a server that lacks changes which this database holds"
	default:
		return nil
	}
	return sqlerr.New(sqlerr.UndefinedObject, `slot "%s" %s`, f.progress.Slot, cause).WithHint(copyAgain)
}

// step waits for changes, and commits those that are ready.
func (f *follower) step(ctx context.Context) error {
	patience := watchEvery
	if f.held.Through > f.progress.LSN {
		patience = time.Until(f.nextIdle)
	}
	more, err := f.stream.Take(ctx, patience)
	if err != nil {
		return err
	}
	f.held.Add(more)
	until := f.held.Through
	ready := len(f.held.Changes) > 0 && f.held.Changes[0].Commit < until
	if !ready && f.held.Bytes >= f.limit { // the rest of its transaction is written as it comes
		ready, until = true, f.held.Changes[0].Commit+1
	}
	idle := !ready && until > f.progress.LSN && !time.Now().Before(f.nextIdle)
	// A change of a table's definition sends nothing, so the log is never passed over unasked.
	due := idle || !time.Now().Before(f.nextSurvey)
	if ready && !due {
		if due, err = f.repartitioned(ctx); err != nil {
			return err
		}
	}
	if due {
		if changed, err := f.survey(ctx); err != nil {
			return err
		} else if changed {
			return f.refresh(ctx)
		}
	}
	if idle {
		f.nextIdle = time.Now().Add(max(idleEvery, time.Until(f.nextSurvey)/2))
	}
	if ready || idle {
		err = f.commitOrRefresh(ctx, until)
	}
	if err == nil {
		f.health.noteBatch(nil)
	}
	return err
}

// repartitioned is asked before each commit. A partition is truncated in silence, so its
// transaction's other changes must not show without a new copy.
func (f *follower) repartitioned(ctx context.Context) (bool, error) {
	if f.partitions == "" {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if _, err := f.awaitDefiners(ctx, 0); err != nil {
		return false, err
	}
	now, err := f.control.Partitions(ctx)
	return now != f.partitions, err
}

// awaitDefiners lets the source's catalog catch up with its log, and reports whether it surely has.
func (f *follower) awaitDefiners(ctx context.Context, forOthers time.Duration) (bool, error) {
	return f.control.AwaitDefiners(ctx, func(xid uint32) time.Duration {
		if slices.ContainsFunc(f.held.Changes, func(c postgres.Change) bool { return c.XID == xid }) {
			return committedPatience
		}
		return forOthers
	})
}

// survey measures the lag, and reports whether the publications differ from the tables here.
func (f *follower) survey(ctx context.Context) (changed bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	began := time.Now()
	// Many tables take long to describe, and the source has other work.
	defer func() { f.nextSurvey = time.Now().Add(max(watchEvery, 20*min(time.Since(began), time.Second))) }()
	end, err := f.control.End(ctx)
	if err != nil {
		return false, err
	}
	if f.health.noteBroker(offsets{0: int64(end)}, nil); end == f.surveyed && f.held.Through <= f.progress.LSN {
		return false, nil
	}
	settled, err := f.awaitDefiners(ctx, openPatience)
	if err != nil {
		return false, err
	}
	began = time.Now()
	partitions, err := f.control.Partitions(ctx)
	if err != nil {
		return false, err
	}
	tables, err := f.control.Published(ctx, f.subscription.Publications, &f.types)
	if err != nil && sqlerr.From(err).Code == lockNotAvailable { // one table that is being altered must not hold the others up
		return false, nil
	} else if err == nil {
		err = bind.CheckReplicas(f.subscription, tables, f.db.Store().Current().Catalog)
	}
	if err != nil {
		return false, err
	}
	if settled {
		f.surveyed = end
	}
	if f.partitions = ""; slices.ContainsFunc(tables, func(p postgres.Published) bool { return p.Partitioned }) {
		f.partitions = partitions
	}
	followed := f.db.Store().Current().Catalog.Followed(f.subscription)
	return len(tables) != len(followed) || slices.ContainsFunc(tables, func(p postgres.Published) bool { return !isCurrent(followed[p.OID], &p) }), nil
}

// commitOrRefresh commits the transactions before a place, or as many as can be followed.
func (f *follower) commitOrRefresh(ctx context.Context, until postgres.LSN) error {
	err := f.commit(ctx, until, nil)
	table, reshaped := errors.AsType[outdated](err)
	if reshaped {
		f.outdated[uint32(table)] = true // for the next attempt, if this one ends
	}
	if errors.Is(err, errSpent) || !reshaped && !cannotBeFollowed(err) {
		return err
	}
	if !reshaped { // it may be owed to a key that the source has just dropped
		f.surveyed = 0
		if reshaped, _ = f.survey(ctx); !reshaped {
			return f.commitUpToFailure(ctx, until, err)
		}
	}
	return f.refresh(ctx)
}

// commitUpToFailure commits by halves, so that all before the transaction at fault is kept.
func (f *follower) commitUpToFailure(ctx context.Context, until postgres.LSN, failure error) error {
	for {
		var commits []postgres.LSN
		for _, c := range f.held.Changes[:countBefore(f.held.Changes, until)] {
			commits = append(commits, c.Commit)
		}
		if commits = slices.Compact(commits); len(commits) < 2 {
			return failure
		}
		middle := commits[len(commits)/2]
		if err := f.commit(ctx, middle, nil); cannotBeFollowed(err) {
			until, failure = middle, err
		} else if err != nil {
			return err
		}
	}
}

func countBefore(changes []postgres.Change, place postgres.LSN) int {
	n, _ := slices.BinarySearchFunc(changes, place, func(c postgres.Change, place postgres.LSN) int { return cmp.Compare(c.Commit, place) })
	return n
}

// errSpent marks a failure of long work, which only a new attempt can do again.
var errSpent = errors.New("a copy or a large transaction has to be read again")

// commit writes the transactions before a place as one, waiting for those that are yet to
// come. If there is a snapshot, it is of that place, and gives the tables that are outdated.
func (f *follower) commit(ctx context.Context, until postgres.LSN, from *snapshot) error {
	var next engine.Progress
	var written int
	spent, tried := false, false
	err := f.db.Ingest(ctx, func(in *engine.Ingestion) error {
		if spent || tried && from != nil { // a second try holds all other writers up
			return errSpent
		}
		tried = true
		in.Replicating()
		if err := in.Expect(f.subscription, f.progress); err != nil {
			return err
		}
		if err := from.copyOutdated(ctx, in); err != nil {
			return err
		}
		for next, written = f.progress, 0; ; {
			changes := f.held.Changes[written:countBefore(f.held.Changes, until)]
			if err := f.write(ctx, in, changes, from); err != nil {
				return err
			}
			if written, next.Messages = written+len(changes), next.Messages+int64(len(changes)); f.held.Through >= until || written < len(f.held.Changes) {
				break
			}
			if f.held.Bytes >= f.limit {
				f.held, written, spent = postgres.Backlog{Through: f.held.Through}, 0, true
			}
			if err := f.takeUpTo(ctx, until); err != nil {
				return err
			}
		}
		if next.LSN, next.Copied = until, true; written == len(f.held.Changes) {
			next.LSN = max(until, f.held.Through)
		}
		if spent || from != nil {
			in.MergeCatalog()
		}
		return in.Record(f.subscription, next, nil)
	})
	if err != nil {
		if spent && !errors.Is(err, errSpent) {
			err = errors.Join(err, errSpent)
		}
		return err
	}
	for _, c := range f.held.Changes[:written] {
		f.held.Bytes -= c.Bytes
	}
	if f.progress, f.held.Changes = next, slices.Clone(f.held.Changes[written:]); f.stream != nil {
		f.stream.Confirm(next.LSN)
	}
	return nil
}

// takeUpTo waits until all before a place is held, or as much as may be.
func (f *follower) takeUpTo(ctx context.Context, until postgres.LSN) error {
	for f.held.Through < until && f.held.Bytes < f.limit {
		more, err := f.stream.Take(ctx, watchEvery)
		if err != nil {
			return err
		}
		f.held.Add(more)
	}
	return nil
}

// write goes table by table, as nothing here ties one to another before the commit.
func (f *follower) write(ctx context.Context, in *engine.Ingestion, changes []postgres.Change, from *snapshot) error {
	byTable := map[uint32][]postgres.Change{}
	for _, c := range changes {
		byTable[c.Table.OID] = append(byTable[c.Table.OID], c)
	}
	followed := in.Catalog().Followed(f.subscription)
	for _, oid := range slices.Sorted(maps.Keys(byTable)) {
		r := followed[oid]
		if from != nil && (r == nil || from.copied[oid]) {
			continue
		}
		if r == nil {
			return outdated(oid)
		}
		err := replay(in, r, byTable[oid])
		if _, reshaped := errors.AsType[outdated](err); reshaped && from != nil {
			err = from.copy(ctx, in, func(p *postgres.Published) bool { return p.OID == oid })
		} else if err != nil && !reshaped {
			err = within(`table "`+r.Name.Name+`"`, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
