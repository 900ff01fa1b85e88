package catalog

import (
	"bytes"
	"testing"
)

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"schemas":["s"],"relations":[
		{"name":["s","t"],"id":1,"columns":[{"name":"a","type":"numeric","array":true,"precision":5,"identity":{"counter":2}}],"indexes":[{"fields":[0]}]},
		{"name":["public","v"],"query":"SELECT a FROM s.t","reads":[{"name":["s","t"],"columns":1}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Decode(data)
		if err != nil {
			return
		}
		once, err := c.Encode()
		if err != nil {
			return
		}
		if c, err = Decode(once); err != nil {
			t.Fatalf("%s does not decode: %v", once, err)
		}
		if twice, err := c.Encode(); err != nil || !bytes.Equal(once, twice) {
			t.Errorf("%s became %s: %v", once, twice, err)
		}
	})
}
