package memory

import "unsafe"

// A Pager may back a large buffer by a file, which the system then pages in and out,
// and which no budget counts. It returns nil to have the buffer made as usual.
type Pager func(size int) (pages []byte, release func())

// PageWith has a, before its first use, offer each large buffer to p.
func (a *Account) PageWith(p Pager) { a.pager = p }

func (a *Account) page(size int) []byte {
	if a.pager == nil {
		return nil
	}
	pages, release := a.pager(size)
	if pages != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.paged == nil {
			a.paged = map[unsafe.Pointer]func(){}
		}
		a.paged[unsafe.Pointer(unsafe.SliceData(pages))] = release
	}
	return pages
}
