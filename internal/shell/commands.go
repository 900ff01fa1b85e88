package shell

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

var errQuit = errors.New("quit")

var commandNames = []string{`\d`, `\dt`, `\timing`, `\q`, `\?`}

const help = `\d               list tables and views
\d NAME          show the columns of one
\dt              list tables
\timing [on|off] show how long each statement takes
\q               quit
\?               show this help

Tab completes names, Ctrl-R searches the history, and Ctrl-C cancels a query.
To read a file:  SELECT * FROM 'orders.csv';
`

// Line runs what could be typed at the prompt: statements, or one command.
func (r *Runner) Line(ctx context.Context, line string) error {
	if !isCommand(line) {
		return r.Text(ctx, line)
	}
	if err := r.command(line); !errors.Is(err, errQuit) {
		return err
	}
	return nil
}

// command runs a line that starts with a backslash.
func (r *Runner) command(line string) error {
	name, argument, _ := strings.Cut(strings.Trim(line, " \t\r\n;"), " ")
	argument = strings.TrimSpace(argument)
	switch {
	case name == `\d` && argument != "":
		return r.describe(argument)
	case name == `\timing` && (argument == "" || argument == "on" || argument == "off"):
		r.options.Timing = argument == "on" || argument == "" && !r.options.Timing
		if r.options.Timing {
			r.note("Timing is on.\n")
		} else {
			r.note("Timing is off.\n")
		}
		return nil
	case argument != "":
	case name == `\d` || name == `\dt`:
		return r.list(name == `\d`)
	case name == `\?`:
		r.note(help)
		return nil
	case name == `\q`:
		return errQuit
	}
	return sqlerr.New(sqlerr.SyntaxError, "invalid command %s", strings.TrimSpace(line)).WithHint(`Try \? for help.`)
}

func (r *Runner) list(views bool) error {
	var schemas, names, kinds []string
	for _, relation := range r.session.Relations() {
		if views || relation.View == nil {
			schemas, names, kinds = append(schemas, relation.Name.Schema), append(names, relation.Name.Name), append(kinds, relation.Kind())
		}
	}
	return r.printTexts([]string{"Schema", "Name", "Type"}, schemas, names, kinds)
}

func (r *Runner) describe(name string) error {
	if unquoted := strings.Trim(name, `"`); unquoted != name {
		name = unquoted
	} else {
		name = strings.ToLower(name)
	}
	relations := r.session.Relations()
	i := slices.IndexFunc(relations, func(relation *catalog.Relation) bool {
		return relation.Name.Name == name || relation.Name.Schema+"."+relation.Name.Name == name
	})
	if i < 0 {
		var known []string
		for _, relation := range relations {
			known = append(known, relation.Name.Name)
		}
		return sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, name).Suggest(name, known)
	}
	var names, typeNames, nullable []string
	for _, c := range relations[i].Columns {
		constraint := ""
		if c.NotNull {
			constraint = "not null"
		}
		names, typeNames, nullable = append(names, c.Name), append(typeNames, c.DeclaredType()), append(nullable, constraint)
	}
	return r.printTexts([]string{"Column", "Type", "Nullable"}, names, typeNames, nullable)
}

func (r *Runner) printTexts(names []string, columns ...[]string) error {
	p := r.newPrinter()
	if err := engine.SendTexts(p, names, columns...); err != nil {
		return err
	}
	return errors.Join(p.Done(""), r.out.Flush())
}
