// Package console owns the web console: its built files, its logins, and what the server
// keeps and does for each browser tab. Package httpapi gives it its routes.
//
// The files under assets are built from the top-level folder console.
package console

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed assets
var assets embed.FS

// policy lets the page load its own files and call its own server, and nothing else. The
// nonce is for the one style element that the editor makes.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-%s'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// ServePage replies with the console's one page.
func ServePage(w http.ResponseWriter) error {
	page, err := assets.ReadFile("assets/index.html")
	if err != nil {
		return err
	}
	nonce := rand.Text()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(policy, nonce))
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	_, err = w.Write(bytes.Replace(page, []byte("{{nonce}}"), []byte(nonce), 1))
	return err
}

// mediaTypes does not depend on the machine's own table, as package mime does.
var mediaTypes = map[string]string{
	".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml", ".txt": "text/plain; charset=utf-8",
}

type asset struct {
	plain, packed []byte
	hash          [sha256.Size]byte
}

// prepared holds the files by name. They are packed at the first request, not at start-up.
var prepared = sync.OnceValue(func() map[string]asset {
	all := map[string]asset{}
	entries, _ := assets.ReadDir("assets") // nothing in memory can fail
	for _, entry := range entries {
		plain, _ := assets.ReadFile("assets/" + entry.Name())
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write(plain)
		_ = packer.Close()
		all[entry.Name()] = asset{plain, packed.Bytes(), sha256.Sum256(plain)}
	}
	return all
})

// ServeAsset replies with a file that the page loads.
func ServeAsset(w http.ResponseWriter, r *http.Request, name string) {
	a, exists := prepared()[name]
	if !exists || mediaTypes[path.Ext(name)] == "" {
		http.NotFound(w, r)
		return
	}
	body := a.plain
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		body = a.packed
		w.Header().Set("Content-Encoding", "gzip")
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	w.Header().Set("Vary", "Accept-Encoding")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x-%d"`, a.hash[:12], len(body)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(body))
}
