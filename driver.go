package tenon

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

func init() { sql.Register("tenon", sqlDriver{}) }

type sqlDriver struct{}

// OpenConnector opens the database that all connections of one sql.DB share.
func (sqlDriver) OpenConnector(dir string) (driver.Connector, error) {
	db, err := Open(dir)
	if err != nil {
		return nil, err
	}
	return owningConnector{connector{db}}, nil
}

// Open returns a connection with a database of its own. database/sql does not call it.
func (sqlDriver) Open(dir string) (driver.Conn, error) {
	db, err := Open(dir)
	if err != nil {
		return nil, err
	}
	defer db.Close() //nolint:errcheck // the connection closes the database, and reports
	return connector{db}.Connect(context.Background())
}

type connector struct{ db *DB }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	s, err := c.db.newSession()
	if err != nil {
		return nil, err
	}
	return &conn{s}, nil
}

func (connector) Driver() driver.Driver { return sqlDriver{} }

// An owningConnector closes its database with the pool.
type owningConnector struct{ connector }

func (c owningConnector) Close() error { return c.db.Close() }
