package httpapi

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/tenondb/tenon/internal/httpapi/console"
)

// addConsole adds the page, and under /console the routes that only it may rely on.
func (s *server) addConsole() {
	s.open("GET /{$}", func(x *exchange) error { return console.ServePage(x) })
	s.open("GET /console/assets/{name}", func(x *exchange) error {
		console.ServeAsset(x, x.request, x.request.PathValue("name"))
		return nil
	})
	s.open("GET /console/downloads/{ticket}", s.download)

	s.consoleOpen("POST /console/login", s.logIn)
	s.consoleRoute("POST /console/logout", s.logOut)
	s.consoleRoute("GET /console/server", s.describeServer)
	s.consoleRoute("GET /console/catalog", s.describeCatalog)
	s.consoleRoute("POST /console/read", answering(func(v visit, request struct{ SQL string }) (console.Grid, error) {
		return console.Read(v.request.Context(), v.session, request.SQL)
	}))
	s.consoleRoute("POST /console/watch", s.watch)
	s.consoleRoute("POST /console/tabs", func(v visit) error {
		tab, err := s.tabs.Open(v.owner)
		if err != nil {
			return err
		}
		return v.reply(tab.ID, nil)
	})
	s.addConsoleTab()
}

func (s *server) addConsoleTab() {
	const tab = " /console/tabs/{tab}"
	s.consoleRoute("DELETE"+tab, func(v visit) error {
		v.tab.Close()
		return v.reply(true, nil)
	})
	s.consoleRoute("POST"+tab+"/cancel", func(v visit) error {
		v.tab.Cancel()
		return v.reply(true, nil)
	})
	s.consoleRoute("GET"+tab+"/progress", func(v visit) error { return v.reply(v.tab.Progress(), nil) })
	s.consoleRoute("POST"+tab+"/run", answering(func(v visit, request struct{ SQL string }) (console.Run, error) {
		return v.tab.Run(v.request.Context(), request.SQL)
	}))
	s.consoleRoute("POST"+tab+"/explain", answering(func(v visit, request console.ExplainRequest) (console.Explanation, error) {
		return v.tab.Explain(v.request.Context(), request)
	}))
	s.consoleRoute("POST"+tab+"/page", answering(func(v visit, request pageRequest) (console.Page, error) {
		return v.tab.Page(v.request.Context(), request.Result, request.Start, request.Count)
	}))
	s.consoleRoute("POST"+tab+"/downloads", answering(func(v visit, request downloadRequest) (string, error) {
		return v.tab.OfferDownload(v.request.Context(), request.Result, request.Kind)
	}))
	s.consoleRoute("GET"+tab+"/downloads/{ticket}", func(v visit) error {
		return v.reply(true, v.tab.AwaitDownload(v.request.Context(), v.request.PathValue("ticket")))
	})
	s.consoleRoute("PUT"+tab+"/upload", func(v visit) error {
		return v.reply(v.tab.Upload(v.request.Context(), v.request.URL.Query().Get("name"), v))
	})
	s.consoleRoute("POST"+tab+"/preview", answering(func(v visit, request console.Reading) (console.Grid, error) {
		return v.tab.Preview(v.request.Context(), request)
	}))
	s.consoleRoute("POST"+tab+"/load", answering(func(v visit, request console.LoadRequest) (int64, error) {
		return v.tab.Load(v.request.Context(), request)
	}))
}

type pageRequest struct {
	Result       int
	Start, Count int64
}

type downloadRequest struct {
	Result int
	Kind   string
}

// answering returns a handler that takes JSON and gives JSON.
func answering[Request, Reply any](answer func(visit, Request) (Reply, error)) func(visit) error {
	return func(v visit) error {
		var request Request
		if err := v.decode(&request); err != nil {
			return err
		}
		return v.reply(answer(v, request))
	}
}

func (s *server) describeServer(v visit) error {
	stats := s.db.Stats()
	return v.reply(struct {
		User        string `json:"user"`
		Superuser   bool   `json:"superuser"`
		Version     string `json:"version"`
		MemoryUsed  int64  `json:"memoryUsed"`
		MemoryLimit int64  `json:"memoryLimit"`
		TempBytes   int64  `json:"tempBytes"`
	}{v.owner.User, v.session.IsSuperuser(), s.Version, stats.MemoryUsed, stats.MemoryLimit, stats.TempBytes}, nil)
}

// describeCatalog prefers a tab's own view, which has its temporary and uncommitted tables.
func (s *server) describeCatalog(v visit) error {
	if tab, err := s.tabs.Find(v.owner, v.request.URL.Query().Get("tab")); err == nil {
		if seen, ok := tab.Catalog(); ok {
			return v.reply(seen, nil)
		}
	}
	return v.reply(console.CatalogOf(s.db, v.session), nil)
}

func (s *server) download(x *exchange) error {
	d, err := s.tabs.Claim(x.request.PathValue("ticket"))
	if err != nil {
		return err
	}
	x.Header().Set("Content-Type", d.MediaType)
	x.Header().Set("Content-Disposition", `attachment; filename="`+d.Name+`"`)
	x.Header().Set("Cache-Control", "no-store")
	return d.Send(x.request.Context(), func(ctx context.Context) io.Writer { return interruptible{x, ctx} })
}

// watch sends a line of JSON for each News, and a last one for the failure that ends them.
func (s *server) watch(v visit) error {
	var name console.Name
	if err := v.decode(&name); err != nil {
		return err
	}
	v.Header().Set("Content-Type", "application/x-ndjson")
	v.Header().Set("Connection", "close") // its write deadline must not pass to another request
	lines := json.NewEncoder(v)
	err := console.Watch(v.request.Context(), v.session, name, func(news console.News) error {
		if _, err := s.visitor(v.owner.Token); err != nil {
			return err
		}
		_ = v.control().SetWriteDeadline(time.Now().Add(idleTimeout))
		if err := lines.Encode(news); err != nil {
			return err
		}
		return v.control().Flush()
	})
	if v.status == 0 {
		return err
	}
	return lines.Encode(console.FailureOf(err, s.Log))
}
