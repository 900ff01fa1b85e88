package parse

import "strings"

// MaxNameBytes is the length to which the parser cuts a name.
const MaxNameBytes = 63

// A tokenPass checks the nesting of a statement and respells what PostgreSQL's
// grammar lacks. No byte moves, so the parser's positions hold for the original.
type tokenPass struct {
	sql    string
	limits Limits
	edited []byte // nil until something is respelled
	// paths holds, by offset, the table names that the parser will not see whole.
	paths                        map[int32]string
	asOfs                        []int // the offsets of the word before a join
	keys                         []key
	replaces                     bool // the statement is CREATE OR REPLACE TABLE
	takesUsing, creates, upserts bool
	sawAs                        bool      // outside all brackets
	directions                   []token   // written on columns
	brackets                     []bracket // the statement itself, then each open bracket or CASE
	previous                     token
	atTable                      bool // whether the next token would name a table
}

type bracket struct {
	isCase       bool
	rounds       bool // it follows FLOOR or CEIL
	key          bool // it lists the columns of the last of keys
	query        bool // it holds a SELECT, UPDATE or DELETE
	tables       bool // it is in a FROM list
	between      bool // the next AND belongs to a BETWEEN
	outer, chain int  // operators still open outside the bracket, and inside it
}

func (p *tokenPass) run() error {
	p.brackets = make([]bracket, 1, 8)
	for t := scanToken(p.sql, 0); t.kind != endToken; t = scanToken(p.sql, t.end()) {
		atTable := p.atTable
		p.atTable = false
		switch t.kind {
		case stringToken, nameToken:
			if atTable && (t.kind == stringToken || len(t.text) > MaxNameBytes) {
				p.hidePath(t)
			}
		case operatorToken:
			if strings.TrimRight(t.text, "+-") == "==" {
				p.respell(t.start, "= ")
			}
			p.top().chain += len(t.text)
		case punctuation:
			p.punctuation(t, atTable)
		case wordToken:
			if t.is("asof") && !atTable && p.startsJoin(t) {
				if err := p.hideAsOf(t); err != nil {
					return err
				}
			}
			// After a dot or AS a word is a name, but for the statement of CREATE or PREPARE.
			isName := p.previous.is(".") || p.previous.is("as") && !t.is("select") && (!t.is("upsert") || !p.next(t).is("into"))
			if !isDigit(t.text[0]) && !isName {
				p.keyword(t)
			}
		}
		if top := p.top(); len(p.brackets)-1 > p.limits.Nesting || top.outer+top.chain > p.limits.TreeDepth() {
			return p.limits.TooDeep().At(t.start)
		}
		p.previous = t
	}
	return nil
}

func (p *tokenPass) top() *bracket { return &p.brackets[len(p.brackets)-1] }

func (p *tokenPass) open(b bracket) {
	b.outer = p.top().outer + p.top().chain
	p.brackets = append(p.brackets, b)
}

func (p *tokenPass) close() {
	if len(p.brackets) > 1 {
		p.brackets = p.brackets[:len(p.brackets)-1]
	}
}

func (p *tokenPass) punctuation(t token, atTable bool) {
	switch t.text {
	case "(", "[":
		p.open(bracket{tables: atTable, key: p.opensKey(t), rounds: p.previous.isAny("floor", "ceil", `"FLOOR"`, `"CEIL"`)})
		p.atTable = atTable
	case ")", "]":
		for p.top().isCase { // a CASE that was only a column's label
			p.close()
		}
		p.close()
	case ",":
		p.top().chain = 0
		if p.top().key {
			p.keys[len(p.keys)-1].column++
		}
		p.atTable = p.top().tables
	}
}

func (p *tokenPass) keyword(t token) {
	top := p.top()
	switch {
	case t.is("case"):
		p.open(bracket{isCase: true})
	case t.is("end") && top.isCase:
		p.close()
	case t.is("select"):
		top.query, top.tables = true, false
	case t.isAny("update", "delete") && len(p.brackets) == 1 && (p.previous.kind == endToken || p.previous.isAny(")", "explain", "analyze")):
		top.query, p.takesUsing = true, t.is("delete")
	case t.is("merge") && len(p.brackets) == 1 && p.next(t).is("into"):
		p.takesUsing = true
	case t.is("using") && p.takesUsing && len(p.brackets) == 1 && !p.next(t).is("("):
		p.atTable = true
	case t.is("create"):
		p.noteCreate(t)
	case t.is("to") && top.rounds && p.next(p.next(t)).is(")") && p.next(t).kind != stringToken: // FLOOR(t TO DAY)
		p.respell(t.start, ", ")
	case t.is("as"):
		p.sawAs = p.sawAs || len(p.brackets) == 1
	case t.is("upsert"):
		p.hideUpsert(t)
	case t.is("constraint") && p.inColumnList():
		p.addMissingComma(t)
	case t.isAny("asc", "desc") && p.inColumnList():
		p.hideColumnDirection(t)
	case t.is("primary"):
		p.noteKey(t)
	case t.isAny("asc", "desc") && top.key:
		p.hideDirection(t)
	case t.is("from"):
		if top.query && !p.previous.is("distinct") {
			top.tables, p.atTable = true, true
		}
	case t.is("join"):
		p.atTable = true
		top.chain++
	case t.is("not"):
		top.chain++
	case t.is("between"):
		top.between = true
	case t.is("and") && top.between:
		top.between = false
	case t.isAny("and", "or", "when"):
		top.chain = 0
	case t.isAny("where", "group", "having", "window", "order", "limit", "offset", "fetch",
		"union", "intersect", "except", "values", "returning"):
		top.tables, top.chain = false, 0
	}
}

// hidePath puts a quoted name of the same length in the place of a file's path.
func (p *tokenPass) hidePath(t token) {
	if p.paths == nil {
		p.paths = map[int32]string{}
	}
	p.paths[int32(t.start)] = t.unquoted()
	p.respell(t.start, `"`+strings.Repeat("_", len(t.text)-2)+`"`)
}

func (p *tokenPass) respell(at int, text string) {
	if p.edited == nil {
		p.edited = []byte(p.sql)
	}
	copy(p.edited[at:], text)
}
