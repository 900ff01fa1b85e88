package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/tenondb/tenon/internal/druid/ingest"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/stream"
)

// engineFlags are the flags of every command that opens a database.
type engineFlags struct {
	options engine.Options
	data    string // empty to keep tables in memory
	paused  bool
}

func (f *engineFlags) addTo(flags *pflag.FlagSet) {
	flags.Func("threads", "use `N` workers for a query (default: one for each core)", func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > engine.MaxThreads {
			return fmt.Errorf("it must be a whole number from 1 to %d", engine.MaxThreads)
		}
		f.options.Threads = n
		return nil
	})
	f.options.NewFeeder = ingest.NewFeeder
	flags.Func("memory", "keep the process within `SIZE`, such as 512MB or 4GB (default: 80% of what there is)", sizeInto(&f.options.Memory))
	flags.StringVar(&f.options.TempDir, "temp-dir", "", "keep spills and uploads in `DIR` (default: the data directory, or else the system's temporary one)")
	flags.Func("temp-limit", "limit all spills and uploads to `SIZE` (default: no limit)", sizeInto(&f.options.TempLimit))
}

// use opens the database, calls work, and closes it.
func (f *engineFlags) use(work func(*engine.Database) error) error {
	if info, err := os.Stat(f.data); err == nil && !info.IsDir() {
		return sqlerr.New(sqlerr.WrongObjectType, "--data takes a directory, and %q is a file", f.data).
			WithHint("To read a file, name it in the query: SELECT * FROM 'orders.csv'.")
	}
	limitHeap(cmp.Or(f.options.Memory, memory.DefaultLimit()))
	db, err := engine.OpenPath(f.data, f.options)
	if err != nil {
		return err
	}
	err = work(db)
	return cmp.Or(err, db.Close())
}

// addSubscriptionsTo is for the commands that call useLive.
func (f *engineFlags) addSubscriptionsTo(flags *pflag.FlagSet) {
	flags.BoolVar(&f.paused, "pause-subscriptions", false, "read nothing from Kafka or PostgreSQL, as when looking into a backup")
}

// useLive is use with the subscriptions running. The log may be nil.
func (f *engineFlags) useLive(log *slog.Logger, work func(*engine.Database) error) error {
	return f.use(func(db *engine.Database) error {
		if !f.paused {
			stream.Start(db, log)
		}
		return work(db)
	})
}

// useExisting is use for a command that must not start a database by mistake.
func (f *engineFlags) useExisting(work func(*engine.Database) error) error {
	if f.data == "" {
		return errors.New("--data is required")
	}
	if entries, err := os.ReadDir(f.data); err != nil || !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return store.Owns(e.Name()) }) {
		return sqlerr.New(sqlerr.UndefinedFile, "%q is not a data directory", f.data)
	}
	return f.use(work)
}

func sizeInto(bytes *int64) func(string) error {
	return func(text string) error {
		if *bytes, _ = memory.ParseSize(text, 1); *bytes == 0 {
			return errors.New("it must be a size such as 512MB or 4GB")
		}
		return nil
	}
}
