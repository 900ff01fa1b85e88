package httpapi

import "testing"

func TestRules(t *testing.T) {
	const rules, standing = "/druid/coordinator/v1/rules", `{"type":"loadForever","tieredReplicants":{"_default_tier":2}}`
	s := start(t, t.TempDir())
	s.want("GET "+rules, "", 200, `{"_default":[`+standing+`]}`)
	s.want("POST "+rules+"/later", `[{"type":"broadcastForever"}]`, 200, "")
	s.want("GET "+rules+"/later?full", "", 200, `[{"type":"broadcastForever"},`+standing+`]`)
	s.want("GET "+rules+"/other", "", 200, `[]`)
	s.want("POST "+rules+"/_default", `[{"type":"loadByPeriod","period":"P1M","useDefaultTierForNull":false}]`, 200, "")
	s.want("GET "+rules+"/_default", "", 200, `[{"type":"loadByPeriod","period":"P1M","tieredReplicants":{},"useDefaultTierForNull":false}]`)
	for body, cause := range map[string]string{
		`{}`: "JSON list", `[{"type":"keepForever"}]`: "rule 1", `[{"type":"dropByPeriod"}]`: "a period", `[{"type":"loadByInterval","interval":"soon"}]`: "bad time",
		`[{"type":"loadForever","tieredReplicants":{"a":-1}}]`: "negative", `[{"type":"dropForever","tiers":["a"]}]`: "only if it broadcasts", `[{"type":"loadForever","x":1}]`: "unknown field",
	} {
		s.want("POST "+rules+"/later", body, 400, cause)
	}
}
