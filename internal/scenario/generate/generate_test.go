package generate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/scenario/config"
	"github.com/tenondb/tenon/internal/scenario/model"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

var unruly = config.Workload{
	MessageBytes: 20, MessageCount: 3000, RandomSeed: -7, DeleteRatio: .1, UpdateRatio: .3, DuplicateRatio: .2,
	QueryRatio: 1, QueryDepth: 5, Disorder: 60, RoundScale: 3, Partitions: 3,
}

// play passes take the JSON of each message and query.
func play(t *testing.T, lines string, w config.Workload, take func(isQuery bool, text []byte)) {
	t.Helper()
	s, err := model.Parse("s", []byte(strings.ReplaceAll(lines, " ", "\n")), w.RoundScale)
	if err != nil {
		t.Fatal(err)
	}
	shapes, _ := s.Shapes(w.QueryDepth)
	g, e := New(s, shapes, w), wire.NewEncoder(s, false)
	ask := func(q *wire.Query) error { take(true, e.AppendQuery(nil, q)); return nil }
	for g.More() {
		_ = g.Round(func(m *wire.Message) error { take(false, e.AppendMessage(nil, m)); return nil })
		_ = g.Queries(ask)
	}
	for _, q := range g.Totals() {
		_ = ask(q)
	}
}

func TestFormats(t *testing.T) {
	w := config.Default().Workload
	w.MessageCount, w.MessageBytes = 1, 1
	var got []string
	play(t, "A,B,1,2", w, func(_ bool, text []byte) { got = append(got, string(text)) })
	for i, want := range map[int]string{
		0: `{"messageType":"A","fkMessageType":"","fkId":0,"id":1,"timestamp":1,"crudType":"create","content":"","table":"A"}`,
		3: `{"messageType":"A","fkMessageType":"B","fkId":2,"id":1,"timestamp":4,"crudType":"create","content":"","table":"A_B"}`,
		6: `{"queryNodes":["A","1","Bs"],"treeContent":{"A":""},"leafType":"B","leafContent":{"2":"","3":""},"queryString":"A/1/Bs","path":"/api/A/1/Bs","status":200,"offsets":{"0":5},` +
			`"sql":"SELECT b.id, b.content FROM \"A\" a JOIN \"A_B\" l ON l.id = a.id JOIN \"B\" b ON b.id = l.\"fkId\" WHERE a.id = 1"}`,
		9: `{"queryNodes":["As"],"treeContent":{},"leafType":"A","count":1,"idSum":1,"queryString":"As","path":"/api/As","status":200,"offsets":{"0":5},` +
			`"sql":"SELECT count(*), coalesce(sum(a.id), 0) FROM \"A\" a"}`,
	} {
		if len(got) != 10 || got[i] != want {
			t.Fatalf("got\n%s\nwant line %d to be\n%s", strings.Join(got, "\n"), i, want)
		}
	}
}

// A change to these hashes changes every user's stream.
func TestSameBytesEverywhere(t *testing.T) {
	for zipf, want := range map[float64]string{0: "bac0c4274fe6aeb4e8fea110", 1.37: "c9b060f1ae80ca3237b3b8d1"} {
		w, hash := unruly, sha256.New()
		w.Zipf, w.QueryRatio = zipf, .3
		play(t, "A,B,2,3 B,C,1,4 C,A,4,1", w, func(_ bool, text []byte) { hash.Write(text) })
		if got := fmt.Sprintf("%x", hash.Sum(nil)[:12]); got != want {
			t.Errorf("zipf %v: got %s, want %s", zipf, got, want)
		}
	}
}

// A replica knows only the JSON.
type replica struct {
	rows map[string]string // by table/id/fkId
	last map[string]string // each row's last crudType
	seen map[string]int    // counts of what has happened
}

func (r *replica) apply(t *testing.T, text []byte) {
	var c wire.Change
	if err := c.Decode(text); err != nil {
		t.Fatal(err)
	}
	key := fmt.Sprint(c.Table, "/", c.ID, "/", c.FK)
	step := r.last[key] + ">" + c.CRUDType
	if !slices.Contains([]string{">create", "create>create", "create>update", "update>update", "create>delete", "update>delete", "delete>delete"}, step) {
		t.Fatalf("%s: %s", key, step)
	}
	if parent, _, isLink := strings.Cut(c.Table, "_"); isLink && r.last[fmt.Sprint(parent, "/", c.ID, "/0")] == "" {
		r.seen["early link"]++
	}
	r.seen[step]++
	r.seen[fmt.Sprint("partition ", c.ID%int64(unruly.Partitions))]++
	if r.last[key], r.rows[key] = c.CRUDType, c.Content; c.Deletes() {
		delete(r.rows, key)
	}
}

func (r *replica) answer(nodes []string, leaf string) (int, map[string]string) {
	has := func(parts ...string) bool { _, ok := r.rows[strings.Join(parts, "/")]; return ok }
	for i := 0; i+1 < len(nodes); i += 2 {
		if !has(nodes[i], nodes[i+1], "0") || i > 0 && !has(nodes[i-2]+"_"+nodes[i], nodes[i-1], nodes[i+1]) {
			return 404, nil
		}
	}
	n, rows := len(nodes), map[string]string{}
	if n%2 == 0 {
		return 200, map[string]string{nodes[n-1]: r.rows[leaf+"/"+nodes[n-1]+"/0"]}
	}
	near := 0
	if n > 1 {
		near, _ = strconv.Atoi(nodes[n-2])
	}
	for id := 1; id <= len(r.last); id++ {
		if n > 1 && (id < near-200 || id > near+200) { // no round is larger
			continue
		}
		if text := strconv.Itoa(id); has(leaf, text, "0") && (n == 1 || has(nodes[n-3]+"_"+leaf, nodes[n-2], text)) {
			rows[text] = r.rows[leaf+"/"+text+"/0"]
		}
	}
	return 200, rows
}

func TestAnswersFollowFromMessages(t *testing.T) {
	for i, lines := range []string{"A,B,3,1 A,C,1,5", "A,B,1,2 B,A,2,1 A,C,3,1 C,A,1,3", "A,A,1,2 X,A,2,3", "A,B,1,2 B,C,1,1 C,D,1,2 D,E,2,3"} {
		w, r := unruly, &replica{map[string]string{}, map[string]string{}, map[string]int{}}
		w.Zipf = float64(i % 2)
		play(t, lines, w, func(isQuery bool, text []byte) {
			if !isQuery {
				r.apply(t, text)
				return
			}
			var q struct {
				QueryNodes    []string
				LeafType      string
				LeafContent   map[string]string
				Offsets       map[string]int
				Status, Count int
			}
			if err := json.Unmarshal(text, &q); err != nil {
				t.Fatal(err)
			}
			status, rows := r.answer(q.QueryNodes, q.LeafType)
			r.seen[fmt.Sprint(status)]++
			if status != q.Status || q.Offsets["1"] != r.seen["partition 1"] || len(q.QueryNodes) > 1 && !maps.Equal(rows, q.LeafContent) || len(q.QueryNodes) == 1 && q.Count != len(rows) {
				t.Fatalf("%s: the messages give %d %v", text, status, rows)
			}
		})
		deleted := float64(r.seen["create>delete"]+r.seen["update>delete"]) / float64(r.seen[">create"])
		if math.Abs(deleted-w.DeleteRatio) > .03 || min(r.seen["200"], r.seen["404"], r.seen["early link"], r.seen["update>update"]) == 0 {
			t.Errorf("%s: saw %v", lines, r.seen)
		}
	}
}

func TestZipf(t *testing.T) {
	const draws, exponent = 100_000, 1.3
	z, r, counts := newZipf(10, exponent), random(1), make([]float64, 10)
	ranks := make([]int32, 10)
	for range draws {
		z.draw(&r, ranks[:1])
		counts[ranks[0]]++
	}
	for rank, count := range counts {
		if want := counts[0] / math.Pow(float64(rank+1), exponent); math.Abs(count/want-1) > .08 {
			t.Errorf("rank %d came %v times, want about %.0f", rank, count, want)
		}
	}
	newZipf(10, 64).draw(&r, ranks)
	if slices.Sort(ranks); len(slices.Compact(ranks)) != 10 {
		t.Errorf("drew %v", ranks)
	}
}

func TestMemoryFollowsOneRound(t *testing.T) {
	w, lines, heaps := unruly, 0, []uint64{}
	w.MessageCount, w.QueryRatio = 400_000, .01
	play(t, "A,B,1,5", w, func(bool, []byte) {
		if lines++; lines%100_000 == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heaps = append(heaps, stats.HeapAlloc)
		}
	})
	if heaps[3] > heaps[0]+100_000 {
		t.Errorf("the heap grows: %v", heaps)
	}
}
