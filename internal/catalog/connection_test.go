package catalog

import (
	"reflect"
	"strings"
	"testing"
)

func TestParseConnection(t *testing.T) {
	got, err := ParseConnection("kafka://me:p%40ss:@@a,b:1,[::1]/?sasl=SCRAM-SHA-512&tls_ca=ca.pem")
	want := Connection{Brokers: []string{"a:9092", "b:1", "[::1]:9092"}, User: "me", Password: "p@ss:@", Mechanism: SASLScram512, TLS: true, Authority: "ca.pem"}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, rest := range []string{"", "a:0", "a,", "a/topic", "me@a", "a?tls=yes", "a?tls=false&tls_ca=x", "a?tls_key=x", "a?sasl=plain", "u:p@a?sasl=gssapi", "a?x=1"} {
		if _, err := ParseConnection("kafka://" + rest); err == nil {
			t.Errorf("%q is accepted", rest)
		}
	}
}

func FuzzConnectionHidesItsPassword(f *testing.F) {
	f.Add("me", "@host?tls=true")
	f.Add("a@b", "/x@host:1")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "open-sesame"
		text := "kafka://" + before + ":" + secret + after
		c, err := ParseConnection(text)
		if strings.Contains(before+after, secret) {
			return
		}
		if err != nil && strings.Contains(err.Error(), secret) || err == nil && strings.Contains(c.Password, secret) && strings.Contains(Redacted(text), secret) {
			t.Fatalf("%q gives %v, and is shown as %s", text, err, Redacted(text))
		}
	})
}
