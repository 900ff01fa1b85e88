// Package generate turns a scenario into rounds of messages, and into queries whose
// answers it takes from its own record of the round. What it makes depends on the
// scenario and the workload alone, and it keeps one round at a time.
package generate

import (
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/tenondb/tenon/internal/scenario/config"
	"github.com/tenondb/tenon/internal/scenario/model"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

// A Generator makes one stream.
type Generator struct {
	// Marked ends each round with a bare root entity in every partition. Whoever can
	// see those has seen the round. Set it before the first round.
	Marked bool

	scenario *model.Scenario
	shapes   []*model.Shape
	workload config.Workload
	// Queries have draws of their own, so that asking fewer changes no message.
	random, sampling            random
	updates, deletes, dups, ask odds
	skews                       []*zipf // by type

	lastID, sent int64
	offsets      []int64
	totals       []wire.Total // by root

	// The round. Its subjects are its entities and then its links.
	firstID  int64
	subjects []subject
	ranks    []int32 // one parent's draws
	order    []int32 // the subject of each message
	text     []byte  // all contents
	raw      []byte
	markers  []int64
}

// A subject is an entity or a link, and what befalls it.
type subject struct {
	table int32
	// entity and child are places among the round's entities; child is -1 in an entity.
	entity, child int32
	// unsent counts the messages still to come, by operation.
	unsent           [3]uint8
	deleted          bool
	created, current span
}

// A span is a content within Generator.text.
type span struct{ start, end int }

// New returns a generator that asks the given shapes.
func New(s *model.Scenario, shapes []*model.Shape, w config.Workload) *Generator {
	seeds := random(w.RandomSeed)
	g := &Generator{
		scenario: s, shapes: shapes, workload: w, random: random(seeds.next()), sampling: random(seeds.next()),
		updates: oddsOf(w.UpdateRatio), deletes: oddsOf(w.DeleteRatio), dups: oddsOf(w.DuplicateRatio), ask: oddsOf(w.QueryRatio),
		skews: make([]*zipf, len(s.Types)), offsets: make([]int64, w.Partitions), totals: make([]wire.Total, len(s.Roots)),
		subjects: make([]subject, s.Size()),
	}
	for _, t := range s.Types {
		for i := t.First; i < t.First+t.Count; i++ {
			g.subjects[i] = subject{table: int32(t.Index), entity: int32(i), child: -1}
		}
	}
	for _, l := range s.Lines {
		if w.Zipf > 0 && g.skews[l.Child.Index] == nil {
			g.skews[l.Child.Index] = newZipf(l.Child.Count, w.Zipf)
		}
		for link := range l.Links() {
			parent, j := link/l.C, link%l.C
			child := (parent/l.P*l.C + j) % l.Child.Count
			g.subjects[l.First+link] = subject{table: int32(len(s.Types) + l.Index), entity: int32(l.Parent.First + parent), child: int32(l.Child.First + child)}
		}
	}
	return g
}

// More reports whether another round is due.
func (g *Generator) More() bool { return g.sent < g.workload.MessageCount }

// Sent returns how many messages there have been.
func (g *Generator) Sent() int64 { return g.sent }

// Offsets returns the offset after each partition's last message.
func (g *Generator) Offsets() []int64 { return slices.Clone(g.offsets) }

// Markers returns the ids of the last round's markers, which are of the first root.
func (g *Generator) Markers() []int64 { return slices.Clone(g.markers) }

// Round makes a round, and passes send each message, which is valid only during the call.
func (g *Generator) Round(send func(*wire.Message) error) error {
	g.firstID = g.lastID + 1
	g.lastID += int64(g.scenario.Entities())
	g.drawChildren()
	g.drawFates()
	g.shuffle()
	m := new(wire.Message)
	for _, i := range g.order {
		g.describe(&g.subjects[i], m)
		if err := send(g.number(m)); err != nil {
			return err
		}
	}
	for i, root := range g.scenario.Roots {
		for entity := root.First; entity < root.First+root.Count; entity++ {
			if !g.subjects[entity].deleted {
				g.totals[i].Add(g.firstID + int64(entity))
			}
		}
	}
	for g.markers = g.markers[:0]; g.Marked && len(g.markers) < len(g.offsets); {
		g.lastID++ // consecutive ids fall in different partitions
		g.markers = append(g.markers, g.lastID)
		g.totals[0].Add(g.lastID)
		*m = wire.Message{ID: g.lastID}
		if err := send(g.number(m)); err != nil {
			return err
		}
	}
	return nil
}

func (g *Generator) drawChildren() {
	if g.workload.Zipf == 0 {
		return
	}
	for _, l := range g.scenario.Lines {
		g.ranks = slices.Grow(g.ranks[:0], l.C)[:l.C]
		for first := l.First; first < l.First+l.Links(); first += l.C {
			g.skews[l.Child.Index].draw(&g.random, g.ranks)
			for j, rank := range g.ranks {
				g.subjects[first+j].child = int32(l.Child.First) + rank
			}
		}
	}
}

// drawFates lists the round's creates, then its updates, then its deletes.
func (g *Generator) drawFates() {
	g.order, g.text = g.order[:0], g.text[:0]
	entities := g.subjects[:g.scenario.Entities()]
	for i := range g.subjects {
		g.schedule(i, wire.Create)
	}
	for i := range entities {
		s := &entities[i]
		s.created = g.drawContent()
		if s.current = s.created; g.random.chance(g.updates) {
			s.current = g.drawContent()
			g.schedule(i, wire.Update)
		}
	}
	for i := range g.subjects {
		if g.subjects[i].deleted = g.random.chance(g.deletes); g.subjects[i].deleted {
			g.schedule(i, wire.Delete)
		}
	}
}

func (g *Generator) schedule(subject int, op wire.Op) {
	g.order, g.subjects[subject].unsent[op] = append(g.order, int32(subject)), 1
	if g.random.chance(g.dups) {
		g.order, g.subjects[subject].unsent[op] = append(g.order, int32(subject)), 2
	}
}

func (g *Generator) drawContent() span {
	length := int(g.random.below(uint64(g.workload.MessageBytes)))
	raw := g.raw[:0]
	for len(raw) < length {
		raw = binary.LittleEndian.AppendUint64(raw, g.random.next())
	}
	start := len(g.text)
	g.raw, g.text = raw, base64.StdEncoding.AppendEncode(g.text, raw[:length])
	return span{start, len(g.text)}
}

// shuffle gives each turn to any subject in the window that starts there. A subject's
// turns go to its operations in order, so its own messages never pass each other.
func (g *Generator) shuffle() {
	if g.workload.Disorder < 2 {
		return
	}
	for i := range g.order {
		j := i + int(g.random.below(uint64(min(g.workload.Disorder, len(g.order)-i))))
		g.order[i], g.order[j] = g.order[j], g.order[i]
	}
}

// describe sets m to the subject's next message.
func (g *Generator) describe(s *subject, m *wire.Message) {
	op := wire.Create
	for s.unsent[op] == 0 {
		op++
	}
	s.unsent[op]--
	m.Table, m.Op, m.ID, m.FK, m.Content = s.table, op, g.firstID+int64(s.entity), 0, nil
	switch {
	case s.child >= 0:
		m.FK = g.firstID + int64(s.child)
	case op == wire.Create:
		m.Content = g.text[s.created.start:s.created.end]
	case op == wire.Update:
		m.Content = g.text[s.current.start:s.current.end]
	}
}

// number gives a message its place in the stream.
func (g *Generator) number(m *wire.Message) *wire.Message {
	g.sent++
	m.Sequence, m.Partition = g.sent, int32(m.ID%int64(len(g.offsets)))
	g.offsets[m.Partition]++
	return m
}
