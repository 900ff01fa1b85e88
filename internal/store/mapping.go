package store

import (
	"errors"
	"runtime"
	"sync"
	"weak"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
)

// A mapping lasts while its run is reachable. Until it ends, a removed file still
// takes its space on the disk.
type mapping struct {
	run   weak.Pointer[segment.Run]
	unmap func()
}

func (d *disk) mapRun(v *table.Version, name string) (*segment.Run, error) {
	data, unmap, err := d.dir.Map(name)
	if err != nil {
		return nil, err
	}
	run, err := v.Decode(d.dir.Path(name), data)
	if err != nil {
		return nil, errors.Join(err, unmap())
	}
	run.File = name
	m := mapping{run: weak.Make(run), unmap: sync.OnceFunc(func() {
		_ = unmap() // it fails only on an address that is not mapped
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.mappings, name)
	})}
	runtime.AddCleanup(run, func(unmap func()) { unmap() }, m.unmap)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.mappings[name] = m
	return run, nil
}

// unmapRemoved gives back the space of the removed files that no one reads. Left
// to itself, the collector may take minutes to find them.
func (d *disk) unmapRemoved() {
	var removed []mapping
	d.mu.Lock()
	for name, m := range d.mappings {
		if !d.files[name] {
			removed = append(removed, m)
		}
	}
	d.mu.Unlock()
	if len(removed) > 0 {
		runtime.GC()
	}
	for _, m := range removed {
		if m.run.Value() == nil {
			m.unmap()
		}
	}
}
