package files

import (
	"testing"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
)

func FuzzFolderNames(f *testing.F) {
	f.Add("day", "2026-01-01")
	f.Add(".a=b/", hiveNull)
	f.Add("-", "%2F/..")
	f.Fuzz(func(t *testing.T, name, text string) {
		partitionsOf([]format.File{{Path: name + "/" + text}})
		if name == "" || types.CheckText(name) != nil || types.CheckText(text) != nil {
			return
		}
		path := folderOf(format.Field{Name: name, Type: types.Of(types.Text)}, types.Value{Str: text}) + "/file"
		if found := partitionsOf([]format.File{{Path: path}}); len(found) != 1 || found[0].Name != name || found[0].values[0] != (types.Value{Str: text}) {
			t.Errorf("%s gives %v", path, found)
		}
	})
}
