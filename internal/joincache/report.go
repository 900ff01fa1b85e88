package joincache

import (
	"maps"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
)

// A LinkReport describes one link. The table that a link leads to has one to itself.
type LinkReport struct {
	From, To             catalog.TableID
	FromFields, ToFields []int
	Segments, Slots      int
	// Bytes includes the slots' keys for the link of a table to itself.
	Bytes, Hits int64
}

// A TableReport describes one kept table.
type TableReport struct {
	Inputs      []catalog.TableID
	Layout      string
	Rows        int
	Bytes, Hits int64
}

// Report lists what is kept, in a steady order.
func (c *Cache) Report() (links []LinkReport, tables []TableReport) {
	c.Refresh()
	var numberings []*Slots
	c.mu.Lock()
	for _, key := range slices.Sorted(maps.Keys(c.entries)) {
		switch e := c.entries[key]; kept := e.content.(type) {
		case *Slots:
			numberings = append(numberings, kept)
		case *keptTable:
			if _, built := kept.state(); built {
				inputs := slices.Sorted(maps.Keys(kept.inputs))
				tables = append(tables, TableReport{Inputs: inputs, Layout: kept.table.Describe(), Rows: kept.table.Len(), Bytes: e.account.Used(), Hits: kept.hits})
			}
		}
	}
	c.mu.Unlock()
	for _, s := range numberings {
		links = append(links, s.report()...)
	}
	return links, tables
}

func (s *Slots) report() (reports []LinkReport) {
	s.mu.Lock()
	defer s.mu.Unlock()
	keyBytes := s.account.Used()
	for _, name := range slices.Sorted(maps.Keys(s.links)) {
		l := s.links[name]
		r := LinkReport{From: l.table, To: s.table, FromFields: l.fields, ToFields: s.fields, Segments: len(l.parts), Slots: int(s.count.Load()), Hits: l.hits}
		for _, p := range l.parts {
			r.Bytes += p.bytes
		}
		reports, keyBytes = append(reports, r), keyBytes-r.Bytes
	}
	for i, r := range reports {
		if r.From == r.To && slices.Equal(r.FromFields, r.ToFields) {
			reports[i].Bytes += keyBytes
		}
	}
	return reports
}
