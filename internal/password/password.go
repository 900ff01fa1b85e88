// Package password owns what is kept of a password: a SCRAM-SHA-256 verifier, as
// text in PostgreSQL's form.
package password

import (
	"crypto/hmac"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/xdg-go/scram"
)

// A Verifier is what a password is checked against.
type Verifier = scram.StoredCredentials

// What Hash uses.
const (
	Iterations = 4096
	SaltBytes  = 16
)

const (
	prefix = "SCRAM-SHA-256$"
	// maxIterations keeps a verifier that a user supplies from making logins dear.
	maxIterations = 1 << 20
)

var base = base64.StdEncoding

// Hash salts and hashes a password, unless it is a verifier's text already.
func Hash(password string) (string, error) {
	if Parse(password) != nil {
		return password, nil
	}
	v, err := derive(password, scram.KeyFactors{Salt: rand.Text()[:SaltBytes], Iters: Iterations})
	return fmt.Sprintf("%s%d:%s$%s:%s", prefix, v.Iters, base.EncodeToString([]byte(v.Salt)), base.EncodeToString(v.StoredKey), base.EncodeToString(v.ServerKey)), err
}

func derive(password string, factors scram.KeyFactors) (Verifier, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil { // as in PostgreSQL, what SASLprep refuses is used as it is
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return Verifier{}, err
		}
	}
	return client.GetStoredCredentialsWithError(factors)
}

// Parse reads what Hash returned. It gives nil for any other text.
func Parse(text string) *Verifier {
	rest, ok := strings.CutPrefix(text, prefix)
	parts := strings.Split(strings.Replace(rest, "$", ":", 1), ":")
	if !ok || len(parts) != 4 {
		return nil
	}
	iterations, err := strconv.Atoi(parts[0])
	var decoded [3][]byte
	for i := 0; i < len(decoded) && err == nil; i++ {
		decoded[i], err = base.DecodeString(parts[i+1])
	}
	if err != nil || iterations < 1 || iterations > maxIterations || len(decoded[1]) != 32 || len(decoded[2]) != 32 {
		return nil
	}
	return &Verifier{KeyFactors: scram.KeyFactors{Salt: string(decoded[0]), Iters: iterations}, StoredKey: decoded[1], ServerKey: decoded[2]}
}

// Matches reports whether a verifier was made from a password.
func Matches(v *Verifier, password string) bool {
	given, err := derive(password, v.KeyFactors)
	return err == nil && hmac.Equal(given.StoredKey, v.StoredKey)
}
