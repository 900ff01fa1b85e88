package parquet

import (
	"errors"
	"io"

	"github.com/tenondb/tenon/internal/vector"
)

// A columnReader reads one field of one row group after another.
type columnReader interface {
	open(in io.ReaderAt, f *file, field *node, group int) error
	// ready returns how many rows, at least one, the next read may take.
	ready() (int, error)
	read(dst *vector.Vector, n int) error
}

var errTooFewRows = errors.New("the column has fewer rows than its row group")

// A flatReader makes vectors that are views of a page or of its dictionary.
type flatReader struct {
	chunk
	entry, value int
	rows         []int32
}

func (r *flatReader) open(in io.ReaderAt, f *file, field *node, group int) error {
	r.entry = 0
	return r.chunk.open(in, f.size, field, &f.groups[group].Columns[field.firstLeaf])
}

func (r *flatReader) ready() (int, error) {
	for r.entry == r.entries {
		r.entry, r.value = 0, 0
		if err := r.nextPage(); errors.Is(err, io.EOF) {
			return 0, errTooFewRows
		} else if err != nil {
			return 0, err
		}
	}
	return r.entries - r.entry, nil
}

func (r *flatReader) read(dst *vector.Vector, n int) error {
	t, start := r.node.leaf.typ, r.entry
	r.entry += n
	if r.present == r.entries && r.coded {
		dst.SetView(t, r.dictionary, r.codes[start:r.entry], false)
		return nil
	}
	if r.present == r.entries {
		dst.SetSpan(t, &r.values, start, n)
		return nil
	}
	r.rows = vector.Sized(r.rows, n)
	for i, level := range r.definitions[start:r.entry] {
		if r.rows[i] = -1; level == r.node.definition {
			if r.rows[i] = int32(r.value); r.coded {
				r.rows[i] = r.codes[r.value]
			}
			r.value++
		}
	}
	if r.coded {
		dst.SetView(t, r.dictionary, r.rows, true)
	} else {
		dst.SetView(t, &r.values, r.rows, true)
	}
	return nil
}
