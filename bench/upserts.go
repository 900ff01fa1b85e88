package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	_ "github.com/tenondb/tenon"
)

const (
	upsertsPerSecond = 1000
	writers          = 4
	// Each round repeats its query, so that many commits fall within it.
	repeats = 20
)

// runUpserts times SSB through the Go API, in rounds that are quiet and rounds in
// which single rows of the dimensions are committed, 1,000 a second.
func runUpserts(s *settings) error {
	statements, err := s.loadSSB()
	if err != nil {
		return err
	}
	return s.with(s.peers[:1]).withStorage(func(stored *settings) (err error) {
		if err := stored.load(statements...); err != nil {
			return err
		}
		db, err := sql.Open("tenon", stored.peers[0].place())
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, db.Close()) }()
		db.SetMaxIdleConns(writers + 1)
		load := &upserter{settings: s, db: db}
		table := s.newReport(fmt.Sprintf("SSB scale %g under upserts, ms", s.scale), "With upserts", "Quiet")
		for _, q := range ssbQueries {
			quiet := func(run int) (rows [][]string, elapsed time.Duration, err error) {
				start := time.Now()
				for i := 0; i < repeats && err == nil; i++ {
					// Adding a multiple of 60 keeps the constants, but for the bound that is new.
					roundsTaken++
					rows, err = queryText(db, q.on(star(q.dimensions), 60*roundsTaken)(run))
				}
				return rows, time.Since(start) / repeats, err
			}
			if err := table.run(q.name, []entrant{{"with upserts", load.during(quiet)}, {"quiet", quiet}}); err != nil {
				return err
			}
		}
		table.summarise()
		fmt.Printf("Commits a second: %.0f.\n", float64(load.done.Load())/load.elapsed.Seconds())
		return nil
	})
}

type upserter struct {
	*settings
	db       *sql.DB
	done     atomic.Int64
	elapsed  time.Duration
	prepared sync.Map // by SQL
}

func (u *upserter) upsert(number int) (err error) {
	text, args := u.ssbUpsert(number)
	statement, ok := u.prepared.Load(text)
	if !ok {
		if statement, err = u.db.Prepare(text); err != nil { // closed with db
			return err
		}
		u.prepared.Store(text, statement)
	}
	_, err = statement.(*sql.Stmt).Exec(args...)
	return err
}

func (u *upserter) during(work answerer) answerer {
	return func(run int) ([][]string, time.Duration, error) {
		ctx, stop := context.WithCancel(context.Background())
		var group sync.WaitGroup
		var due atomic.Int64
		failures, start := make([]error, writers+1), time.Now()
		for i := range writers {
			group.Go(func() {
				for failures[i] == nil {
					select {
					case <-ctx.Done():
						return
					case <-time.After(time.Until(start.Add(time.Duration(due.Add(1)) * time.Second / upsertsPerSecond))):
						failures[i] = u.upsert(int(u.done.Add(1)))
					}
				}
			})
		}
		rows, elapsed, err := work(run)
		stop()
		u.elapsed += time.Since(start)
		group.Wait()
		failures[writers] = err
		return rows, elapsed, errors.Join(failures...)
	}
}
