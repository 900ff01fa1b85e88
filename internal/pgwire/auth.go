package pgwire

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/tenondb/tenon/internal/password"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// An Authenticator knows who may connect. It is safe for concurrent use.
type Authenticator interface {
	// Verifier returns what a user's password is checked against, or nil if the
	// user needs none.
	Verifier(user string) (verifier *password.Verifier, exists bool)
	// HasPasswords reports whether any user has one. Then a client is not told
	// whether a user exists.
	HasPasswords() bool
}

const mechanism = "SCRAM-SHA-256"

var decoySeed = sync.OnceValue(rand.Text)

// decoy stands for a user who does not exist. Its salt looks like a real one, and
// is the same each time.
func decoy(user string) *password.Verifier {
	sum := sha256.Sum256([]byte(decoySeed() + user))
	salt := base32.StdEncoding.EncodeToString(sum[:])[:password.SaltBytes]
	return &password.Verifier{KeyFactors: scram.KeyFactors{Salt: salt, Iters: password.Iterations}, StoredKey: sum[:], ServerKey: sum[:]}
}

func (c *conn) authenticate(user string) error {
	verifier, exists := c.server.Users.Verifier(user)
	switch {
	case !exists && !c.server.Users.HasPasswords():
		return sqlerr.New(sqlerr.InvalidAuthorization, `role "%s" does not exist`, user)
	case !exists:
		verifier = decoy(user)
	case verifier == nil:
		return nil
	}
	// The user is the one of the start-up message, whatever name the exchange gives.
	verifying, err := scram.SHA256.NewServer(func(string) (password.Verifier, error) { return *verifier, nil })
	if err != nil {
		return err
	}
	conversation := verifying.NewConversation()
	var first pgproto3.SASLInitialResponse
	if err := c.challenge(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{mechanism}}, &first); err != nil {
		return err
	}
	reply, err := conversation.Step(string(first.Data))
	if err != nil || first.AuthMechanism != mechanism {
		return violation("malformed SCRAM message")
	}
	var final pgproto3.SASLResponse
	if err := c.challenge(&pgproto3.AuthenticationSASLContinue{Data: []byte(reply)}, &final); err != nil {
		return err
	}
	if reply, err = conversation.Step(string(final.Data)); err != nil || !conversation.Valid() || !exists {
		return sqlerr.New(sqlerr.InvalidPassword, `password authentication failed for user "%s"`, user)
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(reply)})
	return nil
}

func (c *conn) challenge(question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	c.send(question)
	if err := c.flush(); err != nil {
		return err
	}
	kind, body, err := c.receive(startupBytes)
	switch {
	case err != nil:
		return err
	case kind != 'p':
		return violation("expected SASL response, got message type %d", kind)
	}
	return c.decode(answer, body)
}
