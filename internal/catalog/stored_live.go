package catalog

import "errors"

type storedLive struct {
	Build        int64            `json:"build"`
	Zone         string           `json:"zone"`
	KeepsHistory bool             `json:"keeps_history,omitempty"`
	State        []storedRelation `json:"state,omitempty"`
}

func (l *Live) stored() *storedLive {
	if l == nil {
		return nil
	}
	s := &storedLive{Build: l.Build, Zone: l.Zone, KeepsHistory: l.KeepsHistory}
	for _, t := range l.State {
		s.State = append(s.State, (&Relation{Name: Name{t.Schema, t.Name}, Columns: t.Columns, Table: t}).stored())
	}
	return s
}

func (s *storedLive) live() (*Live, error) {
	l := &Live{Build: s.Build, Zone: s.Zone, KeepsHistory: s.KeepsHistory}
	for _, stored := range s.State {
		r, err := stored.relation()
		if err != nil {
			return nil, err
		}
		if r.View != nil {
			return nil, errors.New("the state of a materialized view is not a table")
		}
		l.State = append(l.State, r.Table)
	}
	return l, nil
}
