package engine

import (
	"context"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
)

// Catalog returns the definitions as of the latest commit, whoever may read them.
func (db *Database) Catalog() catalog.Catalog {
	db.store.Refresh(context.Background())
	return db.store.Current().Catalog
}

// NewAccount counts against the budget what a caller keeps outside any statement. The caller closes it.
func (db *Database) NewAccount() *memory.Account { return db.budget.Child() }

// MaxRESTRows returns the setting max_rest_rows.
func (s *Session) MaxRESTRows() int { return s.settings.restRows }
