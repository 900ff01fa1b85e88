package sqltest

import (
	"fmt"
	"strings"
)

// Distribute places the tables of the current schema that are not done yet. By its way, it
// spreads or hashes all of them, or does each of those and broadcasts by turns.
func Distribute(query func(sql string) ([]string, error), way int, done map[string]bool) error {
	columns, err := query(`SELECT table_name, column_name FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		WHERE table_schema = current_schema AND table_type = 'BASE TABLE' AND ordinal_position = 1 ORDER BY 1`)
	for i, line := range columns {
		name, column, _ := strings.Cut(line, "\t")
		hashed := fmt.Sprintf("distribution = 'hash', distribute_by = '%s', partitions = 4", column)
		ways := []string{"replicas = 1", hashed, "distribution = 'broadcast'"}
		if !done[line] {
			done[line] = true
			// One that cannot be hashed stays spread.
			_, _ = query(fmt.Sprintf(`ALTER TABLE "%s" SET (%s)`, name, ways[[]int{0, 1, i % 3, (i + 2) % 3}[way%4]]))
		}
	}
	return err
}
