package engine

import (
	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
)

func (a *attempt) copyTo(s *bind.CopyTo, out Receiver) (rows int64, err error) {
	files := a.db.options.Files
	fill := func(w format.Writer) (err error) {
		rows, err = a.execute(s.Query, exec.WriteTo(w))
		return err
	}
	switch {
	case s.Path != "" && files.Write != nil:
		err = files.Write(s.Path, s.Format, s.Query.Fields, s.Options, a.env.Zone, fill)
		return rows, err
	case s.Path != "" || files.NewWriter == nil:
		return 0, noFileAccess()
	}
	w, err := files.NewWriter(out.CopyOut(), s.Format, s.Query.Fields, s.Options, a.env.Zone)
	if err != nil {
		return 0, err
	}
	if err := fill(w); err != nil {
		return 0, err
	}
	return rows, w.Close()
}
