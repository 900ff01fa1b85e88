package engine

import (
	"maps"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/spill"
)

func init() {
	maps.Copy(parameters, map[string]parameter{
		"work_mem":        sizeParameter("0", func(s *settings) *int64 { return &s.workBytes }),
		"temp_file_limit": sizeParameter("-1", func(s *settings) *int64 { return &s.fileBytes }),
	})
}

// sizeParameter is a size, in kB if it has no unit. It is held as 0 if there is no limit,
// which is written as none.
func sizeParameter(none string, field func(*settings) *int64) parameter {
	return parameter{
		get: func(s *settings) string {
			size, unit := *field(s), 0
			if size == 0 {
				return none
			}
			for ; size%1024 == 0 && unit < 4; unit++ {
				size /= 1024
			}
			return strconv.FormatInt(size, 10) + [...]string{"B", "kB", "MB", "GB", "TB"}[unit]
		},
		set: func(s *settings, value string) string {
			size, ok := memory.ParseSize(value, 1024)
			switch {
			case strings.TrimSpace(value) == none || ok && size == 0 && none == "0":
				*field(s) = 0
			case ok:
				*field(s) = max(size, 1)
			default:
				return "a size such as '64MB'; " + none + " is no limit"
			}
			return ""
		},
	}
}

// space returns the statement's leave to spill.
func (a *attempt) space() *spill.Space {
	if a.spilling.Disk == nil {
		a.spilling.Disk, a.spilling.WorkBytes, a.spilling.FileBytes = &a.db.disk, a.settings.workBytes, a.settings.fileBytes
	}
	return &a.spilling
}

// newSpool returns a place for a result that must wait until its statement has ended.
func (a *attempt) newSpool(fields []format.Field, account *memory.Account) *spill.Spool {
	return spill.NewSpool(spill.Work{Space: a.space(), Memory: account}, format.Types(fields))
}
