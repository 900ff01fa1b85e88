package catalog

import "slices"

// A Source says which table of PostgreSQL a table is a copy of. It never changes. Its
// tags are part of the stored format.
type Source struct {
	// Subscription is an ID. Once that is dropped, the table is an ordinary one.
	Subscription int64 `json:"subscription"`
	// OID is 0 once the table has left the publications.
	OID uint32 `json:"oid"`
	// These are digests of the source when it was copied: see postgres.Published.
	Layout  string `json:"layout"`
	Shape   string `json:"shape"`
	Storage string `json:"storage"`
	Altered string `json:"altered"`
}

// Follower returns the subscription that alone may write to a relation, or nil.
func (c Catalog) Follower(r *Relation) *Subscription {
	if r.Table == nil || r.Table.Source == nil {
		return nil
	}
	if at := slices.IndexFunc(c.subscriptions, func(s *Subscription) bool { return s.ID == r.Table.Source.Subscription }); at >= 0 {
		return c.subscriptions[at]
	}
	return nil
}

// Followed returns the tables that a subscription keeps current, by the OID of their sources.
func (c Catalog) Followed(s *Subscription) map[uint32]*Relation {
	tables := map[uint32]*Relation{}
	for _, r := range c.relations {
		if t := r.Table; t != nil && t.Source != nil && t.Source.Subscription == s.ID && t.Source.OID != 0 {
			tables[t.Source.OID] = r
		}
	}
	return tables
}

// Dropping returns the dropped subscriptions whose slots are yet to go, not to be written.
func (c Catalog) Dropping() []*Subscription { return c.dropping }

// WithoutDropping returns the catalog that has forgotten one of those.
func (c Catalog) WithoutDropping(id int64) Catalog {
	next := c.next()
	next.dropping = slices.DeleteFunc(slices.Clone(c.dropping), func(s *Subscription) bool { return s.ID == id })
	return next
}
