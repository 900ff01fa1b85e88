package console

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenondb/tenon/internal/engine"
)

func TestIdleTabsAndOldLoginsEnd(t *testing.T) {
	db := engine.New(engine.Options{})
	synctest.Test(t, func(t *testing.T) {
		logins := Logins{Credential: func(string) (string, bool) { return "", true }}
		owner := Owner{"tenon", logins.Add("tenon", "")}
		tabs := NewTabs(db, slog.New(slog.DiscardHandler))
		defer tabs.Close()
		tab, err := tabs.Open(owner)
		if err != nil {
			t.Fatal(err)
		}
		for range 3 {
			time.Sleep(tabIdleTime - time.Second)
			if _, err := tab.Run(t.Context(), "BEGIN"); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(tabIdleTime + time.Second)
		if _, err := tabs.Find(owner, tab.ID); err == nil || db.Stats().Sessions != 0 {
			t.Error("an idle tab is still open")
		}
		_, before := logins.User(owner.Token)
		time.Sleep(loginLifetime)
		if _, after := logins.User(owner.Token); !before || after {
			t.Errorf("the login was valid: %v, and then %v", before, after)
		}
	})
}
