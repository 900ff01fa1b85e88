package engine

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"time"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Pager is a Receiver that may want one page of a query's result.
type Pager interface {
	// Page returns what is asked for; a Size of 0 is the whole result.
	Page() PageRequest
	// NextPage comes before Columns, unless the page is the last.
	NextPage(token string)
}

// A PageRequest names a page.
type PageRequest struct {
	Size int64
	// Token is empty for the first page.
	Token string
	// Query is all that the caller knows to decide the result, such as its text and
	// arguments. A token serves only the same Query, for the same user.
	Query string
}

// A bookmark is what a token holds.
type bookmark struct {
	Version  int       `json:"v"`
	Sent     int64     `json:"sent"`
	Now      int64     `json:"now"` // of the first page, in microseconds
	Keys     []*string `json:"keys"`
	RowIDsOf []int64   `json:"ids,omitempty"`
}

const bookmarkVersion = 2

func badToken(cause string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "the page token %s", cause).WithHint("Send the same query as the same user, or start again from the first page.")
}

// secret returns the database's, which is made on first use and kept in its catalog.
func (db *Database) secret() (string, error) {
	if secret := db.store.Current().Catalog.Secret(); secret != "" {
		return secret, nil
	}
	db.commits.Lock()
	defer db.commits.Unlock()
	t := db.store.Begin()
	if t.View().Catalog.Secret() == "" {
		t.Define(t.View().Catalog.WithSecret(rand.Text() + rand.Text()))
	}
	secret := t.View().Catalog.Secret()
	return secret, t.Commit()
}

// sealer signs tokens. It also encrypts them, as a key may be of a table behind a view.
func (db *Database) sealer() (cipher.AEAD, error) {
	secret, err := db.secret()
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte("page token " + secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (a *attempt) tokenScope(request PageRequest) []byte {
	return []byte(a.user + "\x00" + a.settings.zone.String() + "\x00" + parameters["search_path"].get(&a.settings) + "\x00" + request.Query)
}

func openToken(sealer cipher.AEAD, token string, scope []byte) (mark bookmark, _ error) {
	sealed, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		sealed, err = sealer.Open(nil, nil, sealed, scope)
	}
	if err != nil || json.Unmarshal(sealed, &mark) != nil || mark.Version != bookmarkVersion {
		return mark, badToken("is not one of this query and user")
	}
	return mark, nil
}

func (mark bookmark) values(keyTypes []types.Type) (_ []types.Value, err error) {
	values := make([]types.Value, len(keyTypes))
	for i := 0; i < len(values) && len(values) == len(mark.Keys) && err == nil; i++ {
		if values[i] = types.Null; mark.Keys[i] != nil {
			values[i], err = types.Parse(keyTypes[i], *mark.Keys[i], time.UTC)
		}
	}
	if err != nil || len(values) != len(mark.Keys) {
		return nil, badToken("does not fit the tables as they are now")
	}
	return values, nil
}

// page runs one page of a SELECT. It holds the rows until it knows whether more follow.
func (a *attempt) page(st *statement, pager Pager, out Receiver) (rows int64, err error) {
	if st.tree.GetSelectStmt() == nil {
		return 0, sqlerr.Unsupported("paging anything but a SELECT")
	}
	sealer, err := a.db.sealer()
	if err != nil {
		return 0, err
	}
	request, mark := pager.Page(), bookmark{Version: bookmarkVersion, Now: a.env.Now.UnixMicro()}
	page := &bind.Page{Rows: min(request.Size, vector.MaxRows) + 1}
	if request.Token != "" {
		if mark, err = openToken(sealer, request.Token, a.tokenScope(request)); err != nil {
			return 0, err
		}
		page.Sent, page.Last, a.env.Now = mark.Sent, mark.values, time.UnixMicro(mark.Now)
	}
	bound, err := a.bind(st, page)
	if err != nil {
		return 0, err
	}
	if request.Token != "" && !slices.Equal(mark.RowIDsOf, page.RowIDsOf) {
		return 0, badToken("is of a table that has since been rewritten")
	}
	if page.Serial {
		a.settings.threads = 1
	}

	q, account := bound.(*bind.Query), a.db.budget.Child()
	defer account.Close()
	held := vector.NewRows(format.Types(q.Fields), account)
	if _, err := a.execute(q, exec.Emit(func(b *vector.Batch) error {
		held.Append(b)
		return account.Err()
	})); err != nil {
		return 0, err
	}
	a.answer()
	own := len(q.Fields) - page.Keys
	if int64(held.Len) > request.Size {
		held.Len--
		mark.Sent, mark.Keys, mark.RowIDsOf = mark.Sent+request.Size, keyTexts(held.Columns[own:], held.Len-1), page.RowIDsOf
		plain, err := json.Marshal(mark)
		if err != nil {
			return 0, err
		}
		pager.NextPage(base64.RawURLEncoding.EncodeToString(sealer.Seal(nil, nil, plain, a.tokenScope(request))))
	}
	if err := out.Columns(q.Fields[:own]); err != nil {
		return 0, err
	}
	held.Columns = held.Columns[:own]
	return int64(held.Len), held.Each(out.Batch)
}

func keyTexts(columns []*vector.Buffer, row int) []*string {
	texts := make([]*string, len(columns))
	for i, column := range columns {
		if value := column.Value(row); !value.Null {
			texts[i] = new(string(types.AppendText(nil, column.Type(), value, time.UTC)))
		}
	}
	return texts
}
