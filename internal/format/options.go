package format

import (
	"maps"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// Setters holds, by name, what takes each option that a reader or writer knows.
type Setters map[string]func(Option) error

// Apply hands each option to its setter. Aliases maps other spellings to names.
func (s Setters) Apply(options []Option, aliases map[string]string) error {
	var seen []string
	for _, o := range options {
		name := o.Name
		if usual, ok := aliases[name]; ok {
			name = usual
		}
		set, ok := s[name]
		if !ok {
			return s.unknown(o, aliases)
		}
		if slices.Contains(seen, name) {
			return sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(o.Position - 1)
		}
		seen = append(seen, name)
		if err := set(o); err != nil {
			return sqlerr.From(err).At(o.Position - 1)
		}
	}
	return nil
}

func (s Setters) unknown(o Option, aliases map[string]string) error {
	var names []string
	for name := range s {
		names = append(names, name)
	}
	for name := range aliases {
		names = append(names, name)
	}
	slices.Sort(names)
	return sqlerr.New(sqlerr.SyntaxError, "option %q not recognized", o.Name).Suggest(o.Name, names).At(o.Position - 1)
}

// Text returns the option's one value.
func (o Option) Text() (string, error) {
	if len(o.Values) != 1 {
		return "", sqlerr.New(sqlerr.SyntaxError, "%s requires one value", o.Name)
	}
	return o.Values[0], nil
}

// Bool returns the option as a flag, which is true if it has no value.
func (o Option) Bool() (bool, error) {
	switch strings.ToLower(strings.Join(o.Values, ",")) {
	case "true", "on", "1":
		return true, nil
	case "false", "off", "0":
		return false, nil
	}
	if len(o.Values) == 0 {
		return true, nil
	}
	return false, sqlerr.New(sqlerr.SyntaxError, "%s requires a Boolean value", o.Name)
}

// Invalid returns the error for a value that is not what the option wants.
func (o Option) Invalid(want string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "option %s must be %s, not %q", o.Name, want, strings.Join(o.Values, ", "))
}

// SetText returns a setter that stores an option's one value.
func SetText(dst *string) func(Option) error {
	return func(o Option) (err error) {
		*dst, err = o.Text()
		return err
	}
}

// SetBool returns a setter that stores a flag.
func SetBool(dst *bool) func(Option) error {
	return func(o Option) (err error) {
		*dst, err = o.Bool()
		return err
	}
}

// SetList returns a setter that stores all of an option's values.
func SetList(dst *[]string) func(Option) error {
	return func(o Option) error {
		*dst = o.Values
		return nil
	}
}

// IndexOfName finds a name, in another case if need be, or returns -1.
func IndexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Names returns the names of fields.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// OptionsOf returns the options that have some values, in order of name.
func OptionsOf(values map[string][]string) (options []Option) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		options = append(options, Option{Name: name, Values: values[name]})
	}
	return options
}
