package engine

import (
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// Setting returns what SHOW would, or nothing for an unknown name.
func (s *Session) Setting(name string) string {
	if p, ok := parameters[name]; ok {
		return p.get(&s.settings)
	}
	return ""
}

// Configure sets a setting before the first statement. RESET goes back to that value.
func (s *Session) Configure(name, value string) error {
	err := s.assign(name, value, false)
	s.defaults = s.settings
	return err
}

// set runs SET or RESET.
func (s *Session) set(n *ast.VariableSetStmt) (tag string, err error) {
	switch {
	case n.Kind == ast.VariableSetKind_VAR_SET_MULTI && n.Name == "TRANSACTION":
		return "SET", s.setModes("", n.Args)
	case n.Kind == ast.VariableSetKind_VAR_SET_MULTI && n.Name == "SESSION CHARACTERISTICS":
		return "SET", s.setModes("default_", n.Args)
	case n.Kind == ast.VariableSetKind_VAR_SET_MULTI:
		return "", sqlerr.Unsupported("SET %s", n.Name)
	case n.Kind == ast.VariableSetKind_VAR_SET_CURRENT:
		return "", sqlerr.Unsupported("SET … FROM CURRENT")
	case n.Kind == ast.VariableSetKind_VAR_RESET_ALL:
		s.resetAll()
		return "RESET", nil
	}
	p, err := findParameter(n.Name)
	if err != nil {
		return "", err
	}
	tag, value := "SET", p.get(&s.defaults)
	switch n.Kind {
	case ast.VariableSetKind_VAR_RESET:
		tag = "RESET"
	case ast.VariableSetKind_VAR_SET_VALUE:
		takesNames := strings.EqualFold(n.Name, "search_path")
		takesList := takesNames || strings.EqualFold(n.Name, "datestyle")
		var values []string
		for _, arg := range n.Args {
			if arg.GetAConst() == nil || len(n.Args) > 1 && !takesList {
				return "", sqlerr.New(sqlerr.InvalidParameterValue, "SET %s takes one plain value", n.Name)
			}
			text := parse.ConstantText(arg.GetAConst())
			if takesNames {
				text = expr.QuoteIdentifier(text)
			}
			values = append(values, text)
		}
		value = strings.Join(values, ", ")
	}
	return tag, s.assign(n.Name, value, n.IsLocal)
}

// setModes sets the modes of the transaction or, with the prefix, of later ones.
func (s *Session) setModes(prefix string, modes []*ast.Node) error {
	for _, node := range modes {
		mode := node.GetDefElem()
		if mode.Defname == "transaction_deferrable" { // it matters only under SERIALIZABLE
			continue
		}
		if err := s.assign(prefix+mode.Defname, parse.ConstantText(mode.Arg.GetAConst()), false); err != nil {
			return err
		}
	}
	return nil
}

// assign changes a setting; if local, only until the transaction ends.
func (s *Session) assign(name, value string, local bool) error {
	p, err := findParameter(name)
	switch {
	case err != nil:
		return err
	case p.set == nil:
		return sqlerr.New(sqlerr.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, name)
	case strings.HasSuffix(name, "transaction_isolation") && strings.EqualFold(value, "serializable"):
		return sqlerr.Unsupported("ISOLATION LEVEL SERIALIZABLE").WithHint("Transactions are REPEATABLE READ.")
	}
	if hours, err := strconv.ParseFloat(value, 64); err == nil && strings.EqualFold(name, "timezone") {
		// A number counts east of Greenwich, and a zone's name counts west.
		value = "UTC" + string(types.AppendOffset(nil, int64(-hours*60)*types.Minute, false))
	}
	changed := s.settings
	if allowed := p.set(&changed, value); allowed != "" {
		return sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, value).WithHint("It must be %s.", allowed)
	}
	switch {
	case s.block != nil:
		if s.settings = changed; !local {
			p.set(&s.block.after, value)
		}
	case !local:
		changed.readOnly = changed.defaultReadOnly
		s.settings = changed
	}
	return nil
}

func (s *Session) resetAll() {
	readOnly := s.settings.readOnly
	if s.settings = s.defaults; s.block != nil {
		s.block.after, s.settings.readOnly = s.defaults, readOnly
	}
}

func shownColumns(name string) []string {
	if name == "all" {
		return []string{"name", "setting"}
	}
	return []string{name}
}

func (s *Session) show(name string, out Receiver) error {
	if name == "all" {
		var values []string
		for _, name := range SettingNames() {
			values = append(values, s.Setting(name))
		}
		return SendTexts(out, shownColumns(name), SettingNames(), values)
	}
	p, err := findParameter(name)
	if err != nil {
		return err
	}
	return SendTexts(out, shownColumns(name), []string{p.get(&s.settings)})
}
