package parse

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/tenondb/tenon/internal/sqlerr"
)

func TestRespellingKeepsTheTree(t *testing.T) {
	for ours, theirs := range map[string]string{
		"SELECT a || b == c, 1==-1, '=='":                    "SELECT a || b =  c, 1= -1, '=='",
		"SELECT 'a', 'b' FROM 'a.csv', ('b' JOIN 'c' ON '')": `SELECT 'a', 'b' FROM "a.csv", ("b" JOIN "c" ON '')`,
		"SELECT trim(FROM 'a') IS DISTINCT FROM 'b'":         "SELECT trim(FROM 'a') IS DISTINCT FROM 'b'",
	} {
		got, err := Statement(ours, DefaultLimits())
		want, _ := Statement(theirs, DefaultLimits())
		if err != nil || !proto.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", ours, got, err, want)
		}
	}
}

func TestLongPathsStayWhole(t *testing.T) {
	path := strings.Repeat("dir/", 30) + "é.csv"
	for _, quote := range []string{`'`, `"`} {
		tree, err := Statement("SELECT * FROM "+quote+path+quote, DefaultLimits())
		if err != nil || tree.GetSelectStmt().FromClause[0].GetRangeVar().Relname != path {
			t.Errorf("got %v, %v", tree, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, test := range []struct {
		sql      string
		code     sqlerr.Code
		position int
	}{
		{"SELECT 'é' == )", sqlerr.SyntaxError, 16},
		{"SELECT 1 +", sqlerr.SyntaxError, 11},
		{"SELECT 1 FROM a ASOF FULL JOIN b ON true", sqlerr.FeatureNotSupported, 17},
		{"SELECT 1 FROM a ASOF JOIN b ON )", sqlerr.SyntaxError, 32},
		{"SELECT '\xff'", sqlerr.CharacterNotInRepertoire, 9},
		{"SELECT " + strings.Repeat("(", 5000), sqlerr.StatementTooComplex, 1008},
		{"SELECT " + strings.Repeat("NOT ", 5000), sqlerr.StatementTooComplex, 16008},
		{strings.Repeat(" ", 64<<20+1), sqlerr.ProgramLimitExceeded, 0},
	} {
		_, err := Statement(test.sql, DefaultLimits())
		if err == nil {
			t.Errorf("%.40s: no error", test.sql)
		} else if got := sqlerr.From(err); got.Code != test.code || got.Position != test.position {
			t.Errorf("%.40s: got %v at %d", test.sql, got, got.Position)
		}
	}
}

func TestSplit(t *testing.T) {
	got := Split("-- a;\nSELECT ';', \";\", E'\\';';; /* /* ; */ ; */\nSELECT $a$;$$;$a$;\n\nSELECT 'open;")
	want := []Piece{{`SELECT ';', ";", E'\';'`, 2, 6}, {"SELECT $a$;$$;$a$", 3, 48}, {"SELECT 'open;", 5, 68}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzStatement(f *testing.F) {
	f.Add("SELECT a == 1 FROM 'a.csv' x, b JOIN \"c\" ON CASE WHEN 1 BETWEEN 2 AND 3 THEN $$;$$ END")
	f.Fuzz(func(t *testing.T, sql string) {
		if _, err := Statement(sql, DefaultLimits()); err != nil {
			if got := sqlerr.From(err); got.Code == sqlerr.InternalError || got.Position > len(sql)+1 {
				t.Errorf("got %v at %d", got, got.Position)
			}
		}
	})
}

// The statements must not depend on how the text arrives.
func FuzzSplitter(f *testing.F) {
	f.Add("a; -- b;\n 'c'';' ; $tag$ ; $tag$; e'\\';' /* ; */ - -1; d", uint8(0))
	f.Fuzz(func(t *testing.T, script string, size uint8) {
		var s Splitter
		var got []Piece
		for chunk := range slices.Chunk([]byte(script), int(size)+1) {
			s.Add(string(chunk))
			for piece, ok := s.Next(); ok; piece, ok = s.Next() {
				got = append(got, piece)
			}
		}
		if piece, ok := s.Rest(); ok {
			got = append(got, piece)
		}
		if want := Split(script); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
