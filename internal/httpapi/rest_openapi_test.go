package httpapi

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

func (s site) description() (*openapi3.T, string) {
	s.Helper()
	text := s.want("GET /api/", "", 200, `"openapi":"3.1.0"`)
	document, err := openapi3.NewLoader().LoadFromData([]byte(text))
	must(s, err)
	must(s, document.Validate(s.Context()))
	return document, text
}

func TestRESTDescribesItself(t *testing.T) {
	s := startTree(t)
	s.exec(`CREATE TABLE "odd {x}/~" (k text, n int, a bigint REFERENCES "A", f float8, j json, d numeric, l int[], b bool, t date, PRIMARY KEY (k, n));
		INSERT INTO "odd {x}/~" VALUES ('k', 1, 1, 'NaN', '{"a": 1}', 1.5, '{1,NULL}', true, '2020-01-01'); INSERT INTO "odd {x}/~" VALUES ('k', 2);
		CREATE USER ann; GRANT SELECT ON "A", "B", "B_D" TO ann`)
	document, text := s.description()
	s.want("GET /api/openapi.json", "", 200, text)
	for template, item := range document.Paths.Map() {
		// Every path is served, and whatever it replies is as described.
		path := strings.NewReplacer("{key1},{key2}/", "1,3/", "{key1}", "1", "{key2}", "3", "{key3}", "3").Replace(template)
		status, body := s.call("GET "+path+"?depth=2", "")
		var value any
		must(t, json.Unmarshal([]byte(body), &value))
		if reply := item.Get.Responses.Status(status); reply == nil || status == 404 && !strings.Contains(body, "no row") {
			t.Errorf("%s: %d %s", path, status, body)
		} else if err := reply.Value.Content["application/json"].Schema.Value.VisitJSON(value); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}

	document, text = s.as("ann").description()
	paths := strings.Join(slices.Sorted(maps.Keys(document.Paths.Map())), " ")
	if want := "/api/A/{key1} /api/As /api/B/{key1} /api/B/{key1}/B_D/{key2},{key3} /api/B/{key1}/B_Ds " +
		"/api/B_D/{key1},{key2} /api/B_D/{key1},{key2}/B/{key3} /api/B_D/{key1},{key2}/Bs /api/B_Ds /api/Bs"; paths != want {
		t.Errorf("got %s\nwant %s", paths, want)
	}
	for _, hidden := range []string{"A_B", "odd", `"D"`, `"Ds"`} {
		if strings.Contains(text, hidden) {
			t.Errorf("the description shows %s", hidden)
		}
	}
}
