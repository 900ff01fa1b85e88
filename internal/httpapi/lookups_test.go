package httpapi

import (
	"fmt"
	"sync"
	"testing"
)

const lookups = "/druid/coordinator/v1/lookups/config"

func lookupSpec(version, entries string) string {
	return fmt.Sprintf(`{"version":%q,"lookupExtractorFactory":{"type":"map","map":%s}}`, version, entries)
}

func TestLookups(t *testing.T) {
	dir := t.TempDir()
	s := start(t, dir)
	north, south := `{"N":"North","x'\"":null}`, `{"S":"South"}`
	s.want("POST "+lookups, `{}`, 202, "")
	s.want("POST "+lookups+"/__default/Zones", lookupSpec("v9", north), 202, "")
	s.want("POST "+lookups+"/__default/Zones", lookupSpec("v10", south), 500, "v9")
	s.want("POST "+lookups+"/hot/Zones", lookupSpec("a", south), 409, "another tier")
	s.want("POST "+lookups+"/hot/Zones", lookupSpec("a", north), 202, "")
	s.want("POST "+lookups+"/hot/Zones", `{"version":`, 400, "JSON")
	s.want("POST "+lookups+"/hot/x", `{"lookupExtractorFactory":{"type":"kafka"}}`, 400, "kafka")
	s.want("POST "+lookups, `{"cold":{"A":`+lookupSpec("a", south)+`,"Zones":`+lookupSpec("a", south)+`}}`, 409, "")
	s.exec("CREATE TABLE lookup.made AS SELECT 'a' AS k, 'b' AS v")

	s.stop()
	s = start(t, dir)
	s.want("GET "+lookups, "", 200, `["__default","hot"]`)
	s.want("GET "+lookups+"/__default", "", 200, `["Zones","made"]`)
	s.want("GET "+lookups+"/hot?detailed=true", "", 200, `{"Zones":`+lookupSpec("a", north)+"}")
	s.want("GET "+lookups+"/__default/Zones", "", 200, lookupSpec("v9", north))
	s.want("GET "+lookups+"/cold", "", 404, "")

	s.want("POST "+lookups, `{"__default":{"Zones":`+lookupSpec("w", south)+`},"hot":{"Zones":`+lookupSpec("b", south)+`}}`, 202, "")
	s.want("DELETE "+lookups+"/__default/Zones", "", 202, "")
	s.want("GET "+lookups+"/all", "", 200, `{"__default":{"made":`+lookupSpec("", `{"a":"b"}`)+`},"hot":{"Zones":`+lookupSpec("b", south)+"}}")
	s.wantRows("SELECT LOOKUP('S', 'Zones'), LOOKUP('N', 'Zones')", `[["South",null]]`)
	s.want("DELETE "+lookups+"/hot", "", 202, "")
	s.want("DELETE "+lookups+"/hot/Zones", "", 404, "")
	s.want(postSQL, "SELECT * FROM lookup.Zones", 400, "does not exist")
}

func TestAReplacementIsAtomic(t *testing.T) {
	s := start(t, "")
	put := func(i int) {
		s.want("POST "+lookups+"/__default/l", lookupSpec(fmt.Sprintf("%03d", i), fmt.Sprintf(`{"a":"%d","b":"%[1]d"}`, i)), 202, "")
	}
	put(0)
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		for i := range 100 {
			put(i + 1)
		}
	})
	for range 100 {
		s.wantRows("SELECT COUNT(*), COUNT(DISTINCT v) FROM lookup.l", "[[2,1]]")
	}
}
