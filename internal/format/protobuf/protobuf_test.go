package protobuf

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/tenondb/tenon/internal/types/jsonb"
)

func encode(t testing.TB, m proto.Message, text string) []byte {
	t.Helper()
	if err := prototext.Unmarshal([]byte(text), m); err != nil {
		t.Fatal(err)
	}
	data, err := proto.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func saleSet(t testing.TB, replacements ...string) []byte {
	text, err := os.ReadFile("testdata/sale.txtpb")
	if err != nil {
		t.Fatal(err)
	}
	return encode(t, new(descriptorpb.FileDescriptorSet), strings.NewReplacer(replacements...).Replace(string(text)))
}

func saleType(t testing.TB) protoreflect.MessageDescriptor {
	sale, err := Find(saleSet(t), "")
	if err != nil {
		t.Fatal(err)
	}
	return sale
}

const fullSale = `id: 18446744073709551615 shop_name: "é\"" at {seconds: 1 nanos: 5000000} tags: ["b", "a"] price {cents: -5} size: 7 raw: "\0\377" weight: -inf
	took {seconds: 90} stock {} flags {key: 2 value: true} flags {key: 1} extra {fields {key: "k" value {list_value {values {number_value: 1} values {bool_value: true}}}}}`

func TestJSON(t *testing.T) {
	sale := saleType(t)
	for text, want := range map[string]string{
		"": `{"id":0,"shop_name":"","at":null,"tags":[],"price":null,"size":"S","raw":"\\x","weight":0.0,"took":null,"stock":null,"flags":{},"extra":null,"parts":[]}`,
		fullSale: `{"id":18446744073709551615,"shop_name":"é\"","at":"1970-01-01T00:00:01.005Z","tags":["b","a"],"price":{"cents":-5,"currency":"EUR"},"size":7,` +
			`"raw":"\\x00ff","weight":"-Infinity","took":"90s","stock":0,"flags":{"1":false,"2":true},"extra":{"k":[1,true]},"parts":[]}`,
	} {
		if got, err := AppendJSON(nil, sale, encode(t, dynamicpb.NewMessage(sale), text), false); string(got) != want || err != nil {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
	var deep []byte
	for range maxDepth + 1 {
		deep = protowire.AppendBytes([]byte{13<<3 | 2}, deep)
	}
	for name, data := range map[string][]byte{
		"cut short": {2<<3 | 2, 5, 'a'}, "not UTF-8": {5<<3 | 2, 3, 2<<3 | 2, 1, 0xff}, "deep": deep, "vast": bytes.Repeat([]byte{13<<3 | 2, 0}, maxText/150),
		"no time": encode(t, dynamicpb.NewMessage(sale), "at {nanos: -1}"),
	} {
		if _, err := AppendJSON(nil, sale, data, false); err == nil {
			t.Errorf("%s is taken", name)
		}
	}
}

func TestFind(t *testing.T) {
	for name, want := range map[string]protoreflect.FullName{"": "shop.Sale", "Money": "shop.Money", "shop.Money": "shop.Money", "Sale.Key": "shop.Sale.Key"} {
		if got, err := Find(saleSet(t), name); err != nil || got.FullName() != want {
			t.Errorf("%q: got %v, %v", name, got, err)
		}
	}
	for want, set := range map[string][]byte{
		"no message type": saleSet(t, "Sale", "Other"), "shop.Sale.price is in a file": saleSet(t, ".shop.Money", ".bank.Money"),
		"imports itself": saleSet(t, "options.proto", "sale.proto"), "not one that protoc": []byte("syntax = 3"),
		"may be bank.Sale or shop.Sale": saleSet(t, `"shop" syntax: "proto2"`, `"bank"`, `"Money"`, `"Sale"`),
	} {
		if _, err := Find(set, "Sale"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzMessagesGiveJSON(f *testing.F) {
	set, sale := saleSet(f), saleType(f)
	f.Add([]byte(nil), encode(f, dynamicpb.NewMessage(sale), fullSale))
	f.Add(set, encode(f, dynamicpb.NewMessage(sale), "parts {weight: 1e300 parts {}}"))
	f.Fuzz(func(t *testing.T, set, data []byte) {
		of, err := Find(set, "")
		if err != nil {
			of = sale
		}
		if out, err := AppendJSON(nil, of, data, len(data)%2 == 0); err == nil && jsonb.Validate(string(out)) != nil {
			t.Fatalf("%q gives %s", data, out)
		}
	})
}
