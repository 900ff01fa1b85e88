package ingest

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"

	pgquery "github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// maxSpecBytes bounds a supervisor's spec, which is kept in the catalog.
const maxSpecBytes = 256 << 10

// partsOf returns the parts of a supervisor's spec, which older clients put at the top.
func partsOf(request spec.Value) (schema, io, tuning spec.Value) {
	if request.Get("spec").Exists() {
		request = request.Get("spec")
	}
	return request.Get("dataSchema").Need(), request.Get("ioConfig").Need(), request.Get("tuningConfig")
}

func refuseUnsupported(request spec.Value) {
	if kind := request.Type(); kind != "kafka" {
		request.Check(sqlerr.Unsupported("a supervisor of type %q", kind))
	}
	schema, io, tuning := partsOf(request)
	schema.Get("granularitySpec").Refuse("intervals")
	io.Refuse("topicPattern", "lateMessageRejectionPeriod", "lateMessageRejectionStartDateTime", "earlyMessageRejectionPeriod",
		"headerBasedFilterConfig", "boundedStreamConfig")
	tuning.Refuse("resetOffsetAutomatically", "reportParseExceptions")
	if most := tuning.Get("maxParseExceptions"); most.Exists() && most.Count() < math.MaxInt32 {
		tuning.Refuse("maxParseExceptions")
	}
}

// startOf returns a subscription's start for when no offsets are known.
func startOf(request spec.Value) string {
	if _, io, _ := partsOf(request); io.Get("useEarliestOffset").Bool() {
		return "earliest"
	}
	return "latest"
}

// SubmitSupervisor makes a supervisor, with its table and its subscription, or replaces its spec. It returns the id.
func SubmitSupervisor(ctx context.Context, s *engine.Session, body []byte, allowed Directories) (id string, _ error) {
	if err := s.NeedSuperuser("submit a supervisor"); err != nil { // before any file is read
		return "", err
	} else if len(body) > maxSpecBytes {
		return "", sqlerr.New(sqlerr.ProgramLimitExceeded, "a supervisor's spec must not be larger than %d KiB", maxSpecBytes>>10)
	}
	request, err := spec.Parse(body)
	if err != nil {
		return "", err
	}
	refuseUnsupported(request)
	_, io, _ := partsOf(request)
	io.Get("topic").Need()
	f, connection, start := newFeeder(request), connectionOf(io.Get("consumerProperties")), startOf(request)
	options := formatOptions(valueFormat(io), allowed)
	options["table"], options["enabled"] = f.table.Schema+"."+f.table.Name, strconv.FormatBool(!request.Get("suspended").Bool())
	if id = nameOf(request.Get("id").Or(f.table.Name)); request.Err() != nil {
		return "", request.Err()
	}
	return id, s.Supervise(ctx, func(in *engine.Ingestion) error {
		old := in.Catalog().Subscription(id)
		switch {
		case old != nil && old.Supervisor == "":
			return druid.WithStatus(http.StatusConflict, sqlerr.New(sqlerr.DuplicateObject, "subscription %q already exists, and is no supervisor", id))
		case old != nil && (old.Topic != f.topic || tableOf(old) != f.table):
			return sqlerr.Unsupported("changing a supervisor's topic or dataSource").WithHint("Terminate it first.")
		}
		err := f.write(in, new(records), nil) // makes the table, and tries all that a batch does
		if err == nil && old != nil {
			err = alter(in, id, connection, options)
		} else if err == nil {
			err = f.subscribe(in, id, connection, start, options)
		}
		if err == nil {
			in.SetSupervisor(id, string(body))
		}
		return err
	})
}

// subscribe goes on from where an earlier supervisor of the id and topic was terminated.
func (f *feeder) subscribe(in *engine.Ingestion, id, connection, start string, options map[string]string) error {
	if at, kept := in.Relation(f.table).Table.Bookmarks[id]; kept {
		if in.SetBookmark(f.table, id, nil); at.Topic == f.topic {
			start = at.Offsets
		}
	}
	options["start"] = start
	defer delete(options, "start") // the transaction may be tried again
	n := &ast.CreateSubscriptionStmt{Subname: id, Conninfo: connection, Publication: []tree.Node{pgquery.MakeStrNode(f.topic)}, Options: optionNodes(options)}
	return run(in, &ast.Node{Node: &ast.Node_CreateSubscriptionStmt{CreateSubscriptionStmt: n}}, nil, engine.Discard{})
}

func optionNodes(options map[string]string) (nodes []tree.Node) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		nodes = append(nodes, pgquery.MakeSimpleDefElemNode(name, pgquery.MakeStrNode(options[name]), -1))
	}
	return nodes
}

func alter(in *engine.Ingestion, id, connection string, options map[string]string) error {
	n := &ast.AlterSubscriptionStmt{Kind: ast.AlterSubscriptionType_ALTER_SUBSCRIPTION_CONNECTION, Subname: id, Conninfo: connection, Options: optionNodes(options)}
	return run(in, &ast.Node{Node: &ast.Node_AlterSubscriptionStmt{AlterSubscriptionStmt: n}}, nil, engine.Discard{})
}

func tableOf(s *catalog.Subscription) catalog.Name {
	return catalog.Name{Schema: s.Schema, Name: s.Table}
}

// A Command is something that is done to a supervisor.
type Command func(*engine.Ingestion, *catalog.Subscription) error

// Control does a command to one supervisor.
func Control(ctx context.Context, s *engine.Session, id string, do Command) error {
	return s.Supervise(ctx, func(in *engine.Ingestion) error {
		if named := in.Catalog().Subscription(id); named != nil && named.Supervisor != "" {
			return do(in, named)
		}
		return druid.NotFound("supervisor", id)
	})
}

// ControlAll does a command to every supervisor, in one transaction.
func ControlAll(ctx context.Context, s *engine.Session, do Command) error {
	return s.Supervise(ctx, func(in *engine.Ingestion) (err error) {
		for _, each := range in.Catalog().Subscriptions() {
			if each.Supervisor != "" && err == nil {
				err = do(in, each)
			}
		}
		return err
	})
}

// SetSuspended returns the command that suspends or resumes. If it is strict, it fails where that changes nothing.
func SetSuspended(suspended, strict bool) Command {
	return func(in *engine.Ingestion, s *catalog.Subscription) error {
		switch {
		case s.Disabled != suspended:
			return alter(in, s.Name, s.Connection, map[string]string{"enabled": strconv.FormatBool(!suspended)})
		case !strict:
			return nil
		case suspended:
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "supervisor %q is already suspended", s.Name)
		}
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "supervisor %q is already running", s.Name)
	}
}

// Reset is the command that forgets all offsets.
func Reset(in *engine.Ingestion, s *catalog.Subscription) error {
	request, err := spec.Parse([]byte(s.Supervisor))
	if err != nil {
		return err
	}
	return alter(in, s.Name, s.Connection, map[string]string{"start": startOf(request)})
}

// nextOffsets returns where a supervisor would read on; nil if it is yet to find that out.
func nextOffsets(in *engine.Ingestion, s *catalog.Subscription) (map[int32]int64, error) {
	p, err := in.HoldProgress(s)
	if p.Offsets == nil {
		return maps.Clone(s.Start.Offsets), err
	}
	return p.Offsets, err
}

func offsetsText(offsets map[int32]int64) string {
	text, _ := json.Marshal(offsets) // it is plain data
	return string(text)
}

// ResetOffsets returns the command that moves the partitions which a request names, and no others.
func ResetOffsets(request spec.Value) Command {
	return func(in *engine.Ingestion, s *catalog.Subscription) error {
		next, err := nextOffsets(in, s)
		if err != nil {
			return err
		} else if next == nil {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "supervisor %q has not found its first offsets yet", s.Name)
		}
		partitions := request.Get("partitions").Need()
		if topic := partitions.Get("stream", "topic").Need(); topic.Text() != s.Topic {
			topic.Fail("must be %q", s.Topic)
		}
		given := partitions.Get("partitionOffsetMap", "partitionSequenceNumberMap").Need()
		if !given.IsObject() {
			given.Fail("must be an object")
		}
		for _, key := range given.Keys() {
			partition, err := strconv.ParseInt(key, 10, 32)
			if _, known := next[int32(partition)]; err != nil || !known {
				given.Fail("has %q, which is no partition of the topic", key)
			}
			next[int32(partition)] = given.Get(key).Need().Count()
		}
		if request.Err() != nil {
			return request.Err()
		}
		return alter(in, s.Name, s.Connection, map[string]string{"start": offsetsText(next)})
	}
}

// Terminate is the command that removes a supervisor. Its table keeps the offsets.
func Terminate(in *engine.Ingestion, s *catalog.Subscription) error {
	next, err := nextOffsets(in, s)
	if err != nil {
		return err
	} else if next != nil {
		in.SetBookmark(tableOf(s), s.Name, &catalog.Bookmark{Topic: s.Topic, Offsets: offsetsText(next)})
	}
	n := &ast.DropSubscriptionStmt{Subname: s.Name, Behavior: ast.DropBehavior_DROP_RESTRICT}
	return run(in, &ast.Node{Node: &ast.Node_DropSubscriptionStmt{DropSubscriptionStmt: n}}, nil, engine.Discard{})
}
