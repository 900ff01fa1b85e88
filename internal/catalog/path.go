package catalog

import "slices"

// TempAlias names the session's own temporary schema.
const TempAlias = "pg_temp"

const systemSchema = "pg_catalog"

// A Path lists the schemas in which a name that has none is sought. It never changes. Nil
// stands for public.
type Path []string

// Listed returns the schemas, which need not exist.
func (p Path) Listed() []string {
	if p == nil {
		return []string{Public}
	}
	return p
}

// Searched returns the schemas in which to seek a name that is written with the given one, or
// with none. The temporary schema and then pg_catalog come first, unless the path lists them.
func (p Path) Searched(written, temporary string) []string {
	switch {
	case written == TempAlias:
		return []string{temporary}
	case written != "":
		return []string{CanonicalSchema(written)}
	case p == nil:
		return []string{temporary, systemSchema, Public}
	}
	if !slices.Contains(p, systemSchema) {
		p = append(Path{systemSchema}, p...)
	}
	at := slices.Index(p, TempAlias)
	if at < 0 {
		return append([]string{temporary}, p...)
	}
	return slices.Concat(p[:at], []string{temporary}, p[at+1:])
}

// CanonicalSchema gives public for its other names.
func CanonicalSchema(name string) string {
	if name == "druid" || name == "index" {
		return Public
	}
	return name
}
