package ingest

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/encode"
	"github.com/tenondb/tenon/internal/druid/native"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types/joda"
)

// A job is what a task is to do.
type job struct {
	id             string
	table          catalog.Name
	schema         spec.Value
	input          input
	indexed        []string
	appends, drops bool
	maxUnreadable  int64

	// These are set while it runs.
	*shape
	session *engine.Session
	rows    format.Table
}

// readJob checks all that can be known before the input is read.
func readJob(request spec.Value, s *engine.Session, allowed Directories) (*job, error) {
	if kind := request.Type(); kind != "index_parallel" && kind != "index" {
		return nil, sqlerr.Unsupported("a task of type %q", kind)
	}
	whole := request.Get("spec").Need()
	schema, io, tuning := whole.Get("dataSchema").Need(), whole.Get("ioConfig").Need(), whole.Get("tuningConfig")
	j := &job{
		id: request.Get("id").Text(), table: dataSourceOf(schema),
		schema: schema, indexed: keyColumns(tuning), appends: io.Get("appendToExisting").Bool(), drops: io.Get("dropExisting").Bool(), maxUnreadable: math.MaxInt64,
	}
	if most := tuning.Get("maxParseExceptions"); tuning.Get("reportParseExceptions").Bool() {
		j.maxUnreadable = 0
	} else if most.Exists() {
		j.maxUnreadable = most.Count()
	}
	blank := shapeOf(schema, layout{})
	if j.input.named = blank.named; j.drops && (j.appends || blank.intervals == nil) {
		io.Get("dropExisting").Fail("needs intervals, and cannot go with appendToExisting")
	}
	io.Refuse("firehose")
	j.input.readFormat(io.Get("inputFormat"))
	switch source := io.Get("inputSource").Need(); source.Type() {
	case "inline":
		j.input.inline = source.Get("data").Need().Text()
	case "local":
		source.Refuse("systemFields")
		if err := s.NeedSuperuser("read server files"); err != nil {
			return nil, err
		}
		paths, err := allowed.files(source)
		j.input.paths = paths
		source.Check(err)
	case "s3", "http":
		if err := s.NeedSuperuser("read remote files"); err != nil {
			return nil, err
		}
		j.input.locations = locationsOf(source)
	default:
		source.Unsupported()
	}
	written := j.table
	if s.Relation(written) == nil {
		written.Name = ""
	}
	if s.Right(written) < catalog.AllRights {
		request.Check(sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for table %s", j.table.Name))
	}
	return j, request.Err()
}

// run reads the input and changes the table, in one transaction.
func (j *job) run(ctx context.Context, s *engine.Session) error {
	stage := s.NewStage()
	defer stage.Close()
	return j.input.read(ctx, stage, runtime.GOMAXPROCS(0), func(rows format.Table, seeming []format.Field) error {
		in := layout{fields: seeming, flat: j.input.flat, table: s.Relation(j.table)}
		if j.session, j.rows, j.shape = s, rows, shapeOf(j.schema, in); j.schema.Err() != nil {
			return j.schema.Err()
		}
		written, err := j.survey(ctx)
		if err != nil {
			return err
		}
		const tries = 3 // others may write to the table meanwhile
		for try := 1; ; try++ {
			s.BeginImplicit()
			if err = j.write(ctx, written); err != nil {
				s.Fail()
			} else {
				err = s.EndImplicit()
			}
			if err == nil || try == tries || sqlerr.From(err).Code != sqlerr.SerializationFailure {
				return err
			}
		}
	})
}

func (j *job) execute(ctx context.Context, root tree.Node, out engine.Receiver) error {
	input := func(format.Request) (format.Table, error) { return j.rows, nil }
	return j.session.RunTree(ctx, engine.Tree{Root: root, Text: "task " + j.id, Druid: true, Input: input}, out)
}

// survey returns the time chunks that have rows, and checks that enough rows have a time.
func (j *job) survey(ctx context.Context) (written []joda.Interval, err error) {
	chunk := native.Instant(0)
	if j.chunks.Period != "" {
		chunk = j.chunks.Floor(j.values[0])
	}
	query := tree.Select([]tree.Node{tree.Case(nil, j.kept, chunk), tree.CountRows(), tree.Call("count", j.parsed)}, inputRows(), nil)
	query.GroupClause = tree.Positions(1)
	var found encode.Table
	if err := j.execute(ctx, tree.Statement(query), &found); err != nil {
		return nil, err
	}
	var all, readable int64
	for _, row := range found.Rows {
		switch all, readable = all+row[1].Int, readable+row[2].Int; {
		case row[0].Null:
		case j.chunks.Period == "":
			written = append(written, joda.Interval{Start: math.MinInt64, End: math.MaxInt64})
		default:
			written = append(written, j.chunks.Grain.Bucket(row[0].Int))
		}
	}
	if all-readable > j.maxUnreadable || all > 0 && readable == 0 && written == nil {
		return nil, sqlerr.New(sqlerr.InvalidDatetimeFormat, "%d of %d rows have no time that the timestampSpec can read", all-readable, all)
	}
	return written, nil
}

func (j *job) write(ctx context.Context, written []joda.Interval) error {
	name := tree.Name(j.table.Schema, j.table.Name)
	statements, timeColumn, err := j.definitions(j.session.Relation(j.table), name, j.indexed)
	if err != nil {
		return err
	}
	if j.drops {
		written = slices.Concat(written, j.intervals)
	}
	if slices.SortFunc(written, func(a, b joda.Interval) int { return cmp.Compare(a.Start, b.Start) }); !j.appends {
		statements = append(statements, tree.Delete(name, native.Within(tree.Ref(timeColumn), written)))
	}
	for _, statement := range append(statements, j.insert(name, timeColumn, j.query())) {
		if err := j.execute(ctx, statement, engine.Discard{}); err != nil {
			return err
		}
	}
	return nil
}
