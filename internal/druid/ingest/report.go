package ingest

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/types/joda"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// A Supervisor is one as Druid's API tells of it.
type Supervisor struct {
	ID         string `json:"id"`
	DataSource string `json:"dataSource"`
	Condition
	status engine.Supervised
}

// A Condition is how a supervisor is doing.
type Condition struct {
	State         string `json:"state"`
	DetailedState string `json:"detailedState"`
	Healthy       bool   `json:"healthy"`
	Suspended     bool   `json:"suspended"`
}

const unhealthy = "UNHEALTHY_SUPERVISOR"

// conditions has one for each of engine.SubscriptionStates.
var conditions = map[string]Condition{
	"starting": {"PENDING", "PENDING", true, false}, "running": {running, running, true, false},
	"retrying": {unhealthy, unhealthy, false, false}, "stopped": {"UNHEALTHY_TASKS", "UNHEALTHY_TASKS", false, false},
	"disabled": {"SUSPENDED", "SUSPENDED", true, true}, "paused": {"PENDING", "PENDING", true, false},
}

// Supervisors returns all, in order of id.
func Supervisors(ctx context.Context, s *engine.Session) ([]Supervisor, error) {
	statuses, err := s.Supervised(ctx)
	all := make([]Supervisor, len(statuses))
	for i, status := range statuses {
		all[i] = Supervisor{ID: status.Name, DataSource: status.Table, Condition: conditions[status.State], status: status}
	}
	return all, err
}

// FindSupervisor returns the one that has an id.
func FindSupervisor(ctx context.Context, s *engine.Session, id string) (Supervisor, error) {
	all, err := Supervisors(ctx, s)
	if at := slices.IndexFunc(all, func(each Supervisor) bool { return each.ID == id }); at >= 0 {
		return all[at], nil
	} else if err == nil {
		err = druid.NotFound("supervisor", id)
	}
	return Supervisor{}, err
}

// Spec returns the spec as it was submitted, with the id and whether it is suspended now.
func (s Supervisor) Spec() map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	_ = json.Unmarshal([]byte(s.status.Supervisor), &members) // it was checked
	members["id"], members["suspended"] = jsonb.AppendQuoted(nil, s.ID), strconv.AppendBool(nil, s.Suspended)
	return members
}

// A Report is a supervisor's status.
type Report struct {
	ID        string  `json:"id"`
	Generated string  `json:"generationTime"`
	Payload   payload `json:"payload"`
}

type payload struct {
	Supervisor
	Stream       string          `json:"stream"`
	Partitions   int             `json:"partitions"`
	Replicas     int             `json:"replicas"`
	Active       []taskReport    `json:"activeTasks"`
	Publishing   []taskReport    `json:"publishingTasks"`
	Latest       map[int32]int64 `json:"latestOffsets,omitempty"`
	Lag          map[int32]int64 `json:"minimumLag,omitempty"`
	AggregateLag *int64          `json:"aggregateLag,omitempty"`
	Errors       []errorReport   `json:"recentErrors"`
}

type taskReport struct {
	ID      string          `json:"id"`
	Type    string          `json:"type"`
	Current map[int32]int64 `json:"currentOffsets"`
	Lag     map[int32]int64 `json:"lag"`
}

type errorReport struct {
	At      string `json:"timestamp"`
	Message string `json:"message"`
}

// Report returns the status. The subscription's reader is its one task.
func (s Supervisor) Report() Report {
	now, next := string(joda.AppendISO(nil, time.Now().UnixMicro(), time.UTC)), s.status.Progress.Offsets
	p := payload{
		Supervisor: s, Stream: s.status.Topic, Partitions: len(next), Replicas: 1, Latest: maps.Clone(s.status.Ends), Lag: map[int32]int64{},
		Active: []taskReport{}, Publishing: []taskReport{}, Errors: []errorReport{},
	}
	if p.Latest != nil {
		p.AggregateLag = new(int64)
		for partition, end := range p.Latest {
			p.Latest[partition] = max(end, next[partition]) // the ends are asked for only now and then
			p.Lag[partition] = p.Latest[partition] - next[partition]
			*p.AggregateLag += p.Lag[partition]
		}
		p.Active = append(p.Active, taskReport{ID: "index_kafka_" + s.ID, Type: "ACTIVE", Current: next, Lag: p.Lag})
	}
	if s.status.Cause != "" {
		p.Errors = append(p.Errors, errorReport{now, s.status.Cause})
	}
	return Report{s.ID, now, p}
}
