package catalog

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tenondb/tenon/internal/types"
)

// These types are the stored form of a catalog. They stand apart from those in
// use, so that renaming a field there cannot change the format.
type (
	storedCatalog struct {
		Schemas   []string         `json:"schemas,omitempty"`
		Relations []storedRelation `json:"relations,omitempty"`
		Users     []storedUser     `json:"users,omitempty"`
		Grants    []storedGrant    `json:"grants,omitempty"`
		Secret    string           `json:"secret,omitempty"`

		Subscriptions []*Subscription   `json:"subscriptions,omitempty"`
		Dropping      []*Subscription   `json:"dropping,omitempty"`
		Rules         map[string][]Rule `json:"rules,omitempty"`
	}
	storedUser struct {
		Name      string `json:"name"`
		Password  string `json:"password,omitempty"`
		Superuser bool   `json:"superuser,omitempty"`
		NoLogin   bool   `json:"no_login,omitempty"`
	}
	storedGrant struct {
		User  string    `json:"user"`
		On    [2]string `json:"on"`
		Right Right     `json:"right"`
	}
	storedRelation struct {
		Name        [2]string          `json:"name"`
		Columns     []storedColumn     `json:"columns,omitempty"`
		ID          TableID            `json:"id,omitempty"`
		Indexes     []storedIndex      `json:"indexes,omitempty"`
		ForeignKeys []storedForeignKey `json:"foreign_keys,omitempty"`
		Bitmaps     []storedBitmap     `json:"bitmaps,omitempty"`
		SortBy      []storedSortKey    `json:"sort_by,omitempty"`
		Partitions  *storedPartitions  `json:"partitions,omitempty"`
		Hashing     *Hashing           `json:"hashing,omitempty"`
		Rules       []Rule             `json:"rules,omitempty"`
		Tiers       map[string]string  `json:"tiers,omitempty"`
		Source      *Source            `json:"source,omitempty"`
		Query       string             `json:"query,omitempty"`
		Aliases     []string           `json:"aliases,omitempty"`
		Path        Path               `json:"path,omitzero"`
		Reads       []storedRead       `json:"reads,omitempty"`

		Bookmarks map[string]Bookmark `json:"bookmarks,omitempty"`
		Live      *storedLive         `json:"live,omitempty"`
		Comments  map[string]string   `json:"comments,omitempty"`
	}
	storedColumn struct {
		Name       string           `json:"name"`
		Type       string           `json:"type"`
		Array      bool             `json:"array,omitempty"`
		Precision  uint8            `json:"precision,omitempty"`
		Scale      uint8            `json:"scale,omitempty"`
		Loose      bool             `json:"loose,omitempty"`
		Length     int32            `json:"length,omitempty"`
		Elastic    bool             `json:"elastic,omitempty"`
		Resolution storedResolution `json:"resolution,omitzero"`
		NotNull    bool             `json:"not_null,omitempty"`
		FromFile   bool             `json:"from_file,omitempty"`
		Default    string           `json:"default,omitempty"`
		Identity   *storedIdentity  `json:"identity,omitempty"`
	}
	storedResolution struct {
		Field  string `json:"field,omitempty"`
		Micros int64  `json:"micros,omitempty"`
	}
	storedIdentity struct {
		Counter int64 `json:"counter"`
		Start   int64 `json:"start"`
		Step    int64 `json:"step"`
		Always  bool  `json:"always,omitempty"`
	}
	storedIndex struct {
		Name       string `json:"name"`
		Fields     []int  `json:"fields"`
		Descending []bool `json:"descending"`
		Unique     bool   `json:"unique,omitempty"`
		Primary    bool   `json:"primary,omitempty"`
		Ordered    bool   `json:"ordered,omitempty"`
		NullsFirst []bool `json:"nulls_first,omitempty"`
		Include    []int  `json:"include,omitempty"`
		Exact      bool   `json:"exact,omitempty"`
		Near       int64  `json:"near,omitempty"`
	}
	storedBitmap struct {
		Name  string `json:"name"`
		Field int    `json:"field"`
	}
	storedSortKey struct {
		Field      int  `json:"field"`
		Descending bool `json:"descending,omitempty"`
	}
	storedPartitions struct {
		Field     int        `json:"field"`
		Period    Period     `json:"period"`
		Retention storedSpan `json:"retention,omitzero"`
	}
	storedSpan struct {
		Months int64 `json:"months,omitempty"`
		Days   int64 `json:"days,omitempty"`
		Micros int64 `json:"micros,omitempty"`
	}
	storedForeignKey struct {
		Name    string    `json:"name"`
		Fields  []int     `json:"fields"`
		Parent  [2]string `json:"parent"`
		Columns []string  `json:"columns"`
	}
	storedRead struct {
		Name      [2]string `json:"name"`
		Columns   int       `json:"columns"`
		WrittenAs string    `json:"written_as,omitempty"`
	}
)

func (n Name) stored() [2]string { return [2]string{n.Schema, n.Name} }

func nameOf(stored [2]string) Name { return Name{Schema: stored[0], Name: stored[1]} }

// Encode returns all that is not temporary as JSON, the same for the same catalog.
func (c Catalog) Encode() ([]byte, error) {
	out := storedCatalog{Schemas: c.schemas, Secret: c.secret, Subscriptions: c.subscriptions, Dropping: c.dropping, Rules: c.namedRules}
	for _, r := range c.matching(func(r *Relation) bool { return !r.Temporary() }) {
		out.Relations = append(out.Relations, r.stored())
	}
	for _, u := range c.users {
		out.Users = append(out.Users, storedUser(u))
	}
	for _, g := range c.grants {
		out.Grants = append(out.Grants, storedGrant{g.User, g.On.stored(), g.Right})
	}
	return json.Marshal(out)
}

func (r *Relation) stored() storedRelation {
	s := storedRelation{Name: r.Name.stored(), Comments: r.Comments}
	for i, column := range r.Columns {
		s.Columns = append(s.Columns, column.stored(r.FromFile != nil && r.FromFile[i]))
	}
	if r.Table != nil {
		s.setTable(r.Table)
	}
	if r.View != nil {
		s.setView(r.View)
	}
	return s
}

func (c Column) stored(fromFile bool) storedColumn {
	t := c.Type
	if t.ID == types.Array {
		t = t.Element()
	}
	return storedColumn{
		Name: c.Name, Type: t.ID.String(), Array: t != c.Type, Precision: t.Precision, Scale: t.Scale, Loose: t.Loose, Length: t.Length,
		Elastic: c.Elastic, Resolution: storedResolution(c.Resolution), NotNull: c.NotNull,
		FromFile: fromFile, Default: c.Default, Identity: (*storedIdentity)(c.Identity),
	}
}

func (s *storedRelation) setTable(t *Table) {
	s.ID, s.Tiers, s.Hashing, s.Rules, s.Source = t.ID, t.Tiers, t.Hashing, t.Rules, t.Source
	for _, index := range t.Indexes {
		s.Indexes = append(s.Indexes, storedIndex(index))
	}
	s.Bookmarks = t.Bookmarks
	for _, index := range t.Bitmaps {
		s.Bitmaps = append(s.Bitmaps, storedBitmap(index))
	}
	for _, key := range t.SortBy {
		s.SortBy = append(s.SortBy, storedSortKey(key))
	}
	if p := t.Partitioning; p != nil {
		s.Partitions = &storedPartitions{p.Field, p.Period, storedSpan(p.Retention)}
	}
	for _, key := range t.ForeignKeys {
		s.ForeignKeys = append(s.ForeignKeys, storedForeignKey{key.Name, key.Fields, key.Parent.stored(), key.ParentColumns})
	}
}

func (s *storedRelation) setView(v *View) {
	for _, name := range v.Names() {
		read := storedRead{Name: name.stored(), Columns: v.Reads[name]}
		if written := v.written(name); written != name {
			read.WrittenAs = written.Name
		}
		s.Reads = append(s.Reads, read)
	}
	s.Aliases, s.Path, s.Query, s.Live = v.Aliases, v.Path, v.Text, v.Live.stored()
}

// Decode reads what Encode returned.
func Decode(data []byte) (Catalog, error) {
	var in storedCatalog
	if err := json.Unmarshal(data, &in); err != nil {
		return Catalog{}, err
	}
	c := Catalog{relations: map[Name]*Relation{}, schemas: in.Schemas, secret: in.Secret, subscriptions: in.Subscriptions, dropping: in.Dropping, namedRules: in.Rules}
	for _, s := range in.Relations {
		r, err := s.relation()
		if err != nil {
			return Catalog{}, err
		}
		c.relations[r.Name] = r
	}
	for _, u := range in.Users {
		c.users = append(c.users, User(u))
	}
	for _, g := range in.Grants {
		if g.Right > OwnerRight {
			return Catalog{}, fmt.Errorf("there is no right %d", g.Right)
		}
		c.grants = append(c.grants, Grant{g.User, nameOf(g.On), g.Right})
	}
	return c, nil
}

func (s storedRelation) relation() (r *Relation, err error) {
	r = &Relation{Name: nameOf(s.Name), Comments: s.Comments}
	for _, c := range s.Columns {
		t := types.Type{Precision: c.Precision, Scale: c.Scale, Loose: c.Loose, Length: c.Length}
		for t.ID < types.Array && t.ID.String() != c.Type {
			t.ID++
		}
		if t.ID == types.Array {
			return nil, fmt.Errorf("there is no type %q", c.Type)
		}
		if c.Array {
			t = types.ArrayOf(t)
		}
		r.Columns = append(r.Columns, Column{
			Name: c.Name, Type: t, Elastic: c.Elastic, Resolution: types.Resolution(c.Resolution),
			NotNull: c.NotNull, Default: c.Default, Identity: (*Identity)(c.Identity),
		})
		r.FromFile = append(r.FromFile, c.FromFile)
	}
	if s.Query != "" {
		r.View = &View{Text: s.Query, Aliases: s.Aliases, Path: s.Path, Reads: map[Name]int{}, Renamed: map[Name]Name{}}
		for _, read := range s.Reads {
			name := nameOf(read.Name)
			if r.View.Reads[name] = read.Columns; read.WrittenAs != "" {
				r.View.Renamed[Name{name.Schema, read.WrittenAs}] = name
			}
		}
		if r.View.Query, err = ParseQuery(s.Query); err != nil || s.Live == nil {
			return r, err
		}
		if r.View.Live, err = s.Live.live(); err != nil {
			return nil, err
		}
	}
	r.Table = &Table{ID: s.ID, Schema: r.Name.Schema, Name: r.Name.Name, Columns: r.Columns, Tiers: s.Tiers, Hashing: s.Hashing, Rules: s.Rules, Source: s.Source}
	if h := s.Hashing; h != nil && (h.Partitions < 1 || len(h.Fields) == 0 || slices.Min(h.Fields) < 0 || slices.Max(h.Fields) >= len(r.Columns)) {
		return nil, fmt.Errorf("the hashing of %q does not fit it", r.Name.Name)
	}
	r.Table.Bookmarks = s.Bookmarks
	for _, index := range s.Indexes {
		r.Table.Indexes = append(r.Table.Indexes, Index(index))
	}
	for _, index := range s.Bitmaps {
		r.Table.Bitmaps = append(r.Table.Bitmaps, Bitmap(index))
	}
	for _, key := range s.SortBy {
		r.Table.SortBy = append(r.Table.SortBy, SortKey(key))
	}
	if p := s.Partitions; p != nil {
		if p.Field < 0 || p.Field >= len(r.Columns) || !slices.Contains(Periods, p.Period) {
			return nil, fmt.Errorf("the partitions of %q do not fit it", r.Name.Name)
		}
		r.Table.Partitioning = &Partitioning{p.Field, r.Columns[p.Field].Type, p.Period, types.Span(p.Retention)}
	}
	for _, key := range s.ForeignKeys {
		r.Table.ForeignKeys = append(r.Table.ForeignKeys, ForeignKey{key.Name, key.Fields, nameOf(key.Parent), key.Columns})
	}
	return r, nil
}
