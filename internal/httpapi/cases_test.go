package httpapi

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// TestCases plays testdata/*.cases over the tables of testdata/setup.sql. A case is
// a paragraph of requests, each of which must give its last line:
//
//	sql TEXT      Druid SQL
//	request JSON  a whole SQL request
//	native JSON   a native query; the datasource is trips, and the interval all time, unless it says
//	rows JSON     the rows as arrays; those of a native query follow its timestamp if it has a granularity
//	body TEXT     the exact reply, as a Go string if it is quoted
//	error TEXT    a part of the message of a 400
func TestCases(t *testing.T) {
	s := start(t, "")
	setup, err := os.ReadFile("testdata/setup.sql")
	must(t, err)
	s.exec(string(setup))
	paths, err := filepath.Glob("testdata/*.cases")
	must(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		for paragraph := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			lines := strings.Split(paragraph, "\n")
			for _, line := range lines[:len(lines)-1] {
				if !strings.HasPrefix(line, "#") {
					s.play(line, lines[len(lines)-1])
				}
			}
		}
	}
}

func asArrays(sql string) string {
	quoted, _ := json.Marshal(sql)
	return `{"resultFormat":"array","query":` + string(quoted) + "}"
}

func (s site) play(request, outcome string) {
	kind, body, _ := strings.Cut(request, " ")
	check, want, _ := strings.Cut(outcome, " ")
	route := postSQL
	switch kind {
	case "sql":
		body = asArrays(body)
	case "native":
		route, body = postNative, `{"dataSource":"trips","intervals":"0000/3000",`+body[1:]
	}
	if check == "error" {
		s.want(route, body, http.StatusBadRequest, want)
		return
	}
	status, got := s.call(route, body)
	if unquoted, err := strconv.Unquote(want); err == nil {
		want = unquoted
	} else if got = strings.TrimSpace(got); kind == "native" && check == "rows" && status == http.StatusOK {
		got = s.flatten(got, strings.Contains(body, `"granularity"`))
	}
	if status != http.StatusOK || got != want {
		s.Errorf("%s\n got %s\nwant %s", request, got, want)
	}
}

// flatten returns the rows of a native reply as arrays.
func (s site) flatten(reply string, withTime bool) string {
	var elements []struct{ Timestamp, Result, Event, Events json.RawMessage }
	must(s, json.Unmarshal([]byte(reply), &elements))
	rows := [][]json.RawMessage{}
	for _, e := range elements {
		objects := []json.RawMessage{bytes.Join([][]byte{e.Result, e.Event, e.Events}, nil)}
		if objects[0][0] == '[' {
			must(s, json.Unmarshal(bytes.Clone(objects[0]), &objects))
		}
		for _, object := range objects {
			var row []json.RawMessage
			if withTime {
				row = append(row, e.Timestamp)
			}
			d := json.NewDecoder(bytes.NewReader(object))
			for _, _ = d.Token(); d.More(); {
				var value json.RawMessage
				_, _ = d.Token()
				must(s, d.Decode(&value))
				row = append(row, value)
			}
			rows = append(rows, row)
		}
	}
	flat, err := json.Marshal(rows)
	must(s, err)
	return string(flat)
}
