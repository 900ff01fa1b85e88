package password

import "testing"

func TestAHashMatchesItsPasswordAlone(t *testing.T) {
	for _, password := range []string{"secret", "pä$$:wörd", "\x01"} {
		text, err := Hash(password)
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := Hash(text); again != text {
			t.Errorf("%q was hashed twice", password)
		}
		if v := Parse(text); !Matches(v, password) || Matches(v, password+"x") || Matches(v, text) {
			t.Errorf("%q: %s", password, text)
		}
	}
}

func FuzzParse(f *testing.F) {
	text, _ := Hash("secret")
	f.Add(text)
	f.Fuzz(func(t *testing.T, text string) {
		if v := Parse(text); v != nil && (len(v.StoredKey) != 32 || v.Iters < 1) {
			t.Errorf("%q gave %v", text, v)
		}
	})
}
