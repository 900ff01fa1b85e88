package csv

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/formattest"
	"github.com/tenondb/tenon/internal/format/textio"
)

// sharedData is beside the checkout.
const sharedData = "../../../../shared/data/"

func needSharedData(t *testing.T) {
	if _, err := os.Stat(sharedData); os.IsNotExist(err) {
		t.Skipf("%s is absent", sharedData)
	}
}

func readShared(t *testing.T, path, options string) ([]format.Field, [][]string) {
	t.Helper()
	sizes := textio.UsualSizes
	sizes.Morsel = 10000
	table, err := Open(t.Context(), format.Request{Paths: []string{path}, Options: formattest.Options(options), Threads: 2}, sizes)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := formattest.Rows(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	return table.Fields(), rows
}

func TestSpectrum(t *testing.T) {
	needSharedData(t)
	paths, err := filepath.Glob(sharedData + "csv/*.csv")
	if err != nil || len(paths) == 0 {
		t.Fatal("no files", err)
	}
	for _, path := range paths {
		var want []map[string]string
		text, err := os.ReadFile(strings.TrimSuffix(path, "csv") + "json")
		if err != nil || json.Unmarshal(text, &want) != nil {
			t.Fatal("no answers for", path, err)
		}
		fields, rows := readShared(t, path, "all_varchar=true")
		same := func(row []string, want map[string]string) bool {
			got := map[string]string{}
			for i, field := range fields {
				got[field.Name] = row[i]
			}
			return maps.Equal(got, want)
		}
		if !slices.EqualFunc(rows, want, same) {
			t.Errorf("%s: got %q, want %q", path, rows, want)
		}
	}
}

func TestChinookAndOpenFlights(t *testing.T) {
	needSharedData(t)
	for _, c := range []struct {
		file          string
		rows, columns int
		holds         string // a value that is easily misread
	}{
		{"chinook/Artist.csv", 275, 2, "Antônio Carlos Jobim"},
		{"chinook/Album.csv", 347, 3, "Big Ones"},
		{"chinook/Genre.csv", 25, 2, "R&B/Soul"},
		{"chinook/MediaType.csv", 5, 2, "MPEG audio file"},
		{"chinook/Track.csv", 3503, 9, `"40"`},
		{"chinook/Playlist.csv", 18, 2, "90’s Music"},
		{"chinook/PlaylistTrack.csv", 8715, 2, "3402"},
		{"chinook/Employee.csv", 8, 15, "NULL"},
		{"chinook/Customer.csv", 59, 13, "0171"},
		{"chinook/Invoice.csv", 412, 9, "00530"},
		{"chinook/InvoiceLine.csv", 2240, 5, "0.99"},
		{"openflights/airports.dat", 7698, 14, "Harstad/Narvik Airport, Evenes"},
		{"openflights/airlines.dat", 6162, 8, `\\'\\`},
		{"openflights/routes.dat", 67663, 9, "320 319"},
		{"openflights/planes.dat", 246, 3, "Aerospatiale (Nord) 262"},
		{"openflights/countries.dat", 261, 3, "Bonaire, Saint Eustatius and Saba"},
	} {
		fields, rows := readShared(t, sharedData+c.file, "")
		holds := slices.ContainsFunc(rows, func(row []string) bool { return slices.Contains(row, c.holds) })
		if len(rows) != c.rows || len(fields) != c.columns || !holds {
			t.Errorf("%s: %d rows of %d columns; holds %q: %v", c.file, len(rows), len(fields), c.holds, holds)
		}
	}
}
