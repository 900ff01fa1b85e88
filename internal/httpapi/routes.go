package httpapi

import (
	"net/http"
)

func (s *server) addRoutes() {
	s.open("GET /status/health", func(x *exchange) error { return x.sendJSON(http.StatusOK, true) })
	s.route("GET /status", s.status)
	s.route("GET /metrics", s.metrics.serve)

	s.route("POST /druid/v2/sql", s.sql)
	s.route("DELETE /druid/v2/sql/{id}", cancel(&s.sqlQueries))
	s.route("POST /druid/v2", s.native)
	s.route("DELETE /druid/v2/{id}", cancel(&s.nativeQueries))
	s.addLookups()
	s.addRules()

	s.addSupervisors()
	s.route("POST /druid/indexer/v1/task", s.submitTask)
	s.route("GET /druid/indexer/v1/task/{id}/status", s.taskStatus)
	s.route("POST /druid/indexer/v1/task/{id}/shutdown", s.shutDownTask)

	s.route("POST /v1/tables/{table}", writeRows)
	s.route("GET /v1/tables/{table}/changes", followChanges)
	s.route("GET /api", s.rest)
	s.route("GET /api/", s.rest)
	s.addConsole()
}

func (s *server) status(x *exchange) error {
	type memory struct {
		Max  int64 `json:"maxMemory"`
		Used int64 `json:"usedMemory"`
	}
	stats := s.db.Stats()
	return x.sendJSON(http.StatusOK, struct {
		Version string   `json:"version"`
		Modules []string `json:"modules"`
		Memory  memory   `json:"memory"`
	}{s.Version, []string{}, memory{stats.MemoryLimit, stats.MemoryUsed}})
}

func (s *server) submitTask(x *exchange) error {
	request, err := x.readJSON()
	if err != nil {
		return err
	}
	id, err := s.tasks.Submit(x.session, request)
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, map[string]string{"task": id})
}

func (s *server) taskStatus(x *exchange) error {
	status, err := s.tasks.Status(x.session, x.request.PathValue("id"))
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, map[string]any{"task": status.ID, "status": status})
}

func (s *server) shutDownTask(x *exchange) error {
	id := x.request.PathValue("id")
	if err := s.tasks.Shutdown(x.session, id); err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, map[string]string{"task": id})
}
