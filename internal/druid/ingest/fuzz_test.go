package ingest

import (
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// The database runs no subscription and may read no file, so a spec reaches nothing outside it.
func FuzzSupervisorSpecs(f *testing.F) {
	f.Add(`{"type":"kafka","dataSchema":{"dataSource":"t","timestampSpec":{},"dimensionsSpec":{"dimensions":["a",{"type":"auto","name":"b"}]},
		"metricsSpec":[{"type":"longSum","name":"s","expression":"x + y"}],"transformSpec":{"filter":{"type":"in","dimension":"a","values":[1]}}},
		"ioConfig":{"topic":"t","inputFormat":{"type":"kafka","keyFormat":{"type":"regex","pattern":"(.*)"},"valueFormat":{"type":"json",
		"flattenSpec":{"fields":["r",{"type":"path","name":"a","expr":"$..a[?(@.b > 1)]"},{"type":"jq","name":"x","expr":".a[0].b"}]}}},
		"consumerProperties":{"bootstrap.servers":"127.0.0.1","security.protocol":"SASL_SSL","sasl.mechanism":"PLAIN","sasl.jaas.config":"m username=u password='p\\'';"}}}`,
		`{"a":[{"b":2}],"r":[[]]}`)
	f.Fuzz(func(t *testing.T, body, message string) {
		db := engine.New(engine.Options{Memory: 64 << 20})
		defer func() { _ = db.Close() }()
		s := db.NewSession()
		defer s.Close()
		if _, err := SubmitSupervisor(t.Context(), s, []byte(body), nil); err != nil {
			if sqlerr.From(err).Code == sqlerr.InternalError {
				t.Fatal(err, sqlerr.From(err).Detail)
			}
			return
		}
		stored, err := NewFeeder(db.Subscriptions()[0])
		if err != nil {
			t.Fatal(err)
		}
		if jsonb.Validate(message) == nil && jsonb.KindOf(message) == jsonb.Object {
			stored.(*feeder).flat.each(message, nil, func(name, value string) {
				if jsonb.Validate(value) != nil {
					t.Errorf("the field %q is %q", name, value)
				}
			})
		}
	})
}
