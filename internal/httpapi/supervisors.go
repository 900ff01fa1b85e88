package httpapi

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/druid/ingest"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (s *server) addSupervisors() {
	const root = "/druid/indexer/v1/supervisor"
	s.route("POST "+root, s.submitSupervisor)
	s.route("GET "+root, listSupervisors)
	s.route("GET "+root+"/{id}", showSupervisor(sendSpec))
	s.route("GET "+root+"/{id}/status", showSupervisor(func(x *exchange, one ingest.Supervisor) error {
		return x.sendJSON(http.StatusOK, one.Report())
	}))
	s.route("GET "+root+"/{id}/health", showSupervisor(func(x *exchange, one ingest.Supervisor) error {
		status := http.StatusOK
		if !one.Healthy {
			status = http.StatusServiceUnavailable
		}
		return x.sendJSON(status, map[string]bool{"healthy": one.Healthy})
	}))

	s.route("POST "+root+"/{id}/suspend", control(ingest.SetSuspended(true, true), showSupervisor(sendSpec)))
	s.route("POST "+root+"/{id}/resume", control(ingest.SetSuspended(false, true), showSupervisor(sendSpec)))
	s.route("POST "+root+"/{id}/reset", control(ingest.Reset, sendID))
	s.route("POST "+root+"/{id}/resetOffsets", resetOffsets)
	s.route("POST "+root+"/{id}/terminate", control(ingest.Terminate, sendID))
	s.route("POST "+root+"/{id}/shutdown", control(ingest.Terminate, sendID))
	s.route("POST "+root+"/suspendAll", controlAll(ingest.SetSuspended(true, false)))
	s.route("POST "+root+"/resumeAll", controlAll(ingest.SetSuspended(false, false)))
	s.route("POST "+root+"/terminateAll", controlAll(ingest.Terminate))

	refuse := func(x *exchange) error {
		return druid.WithStatus(http.StatusNotImplemented, sqlerr.Unsupported("%s %s", x.request.Method, x.request.URL.EscapedPath()))
	}
	s.route("GET "+root+"/history", refuse)
	s.route(root, refuse)
	s.route(root+"/", refuse)
}

func (s *server) submitSupervisor(x *exchange) error {
	body, err := x.readBody()
	if err != nil {
		return err
	}
	id, err := ingest.SubmitSupervisor(x.request.Context(), x.session, body, s.Readable)
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, map[string]string{"id": id})
}

func listSupervisors(x *exchange) error {
	all, err := ingest.Supervisors(x.request.Context(), x.session)
	if err != nil {
		return err
	}
	type withSpec struct {
		ingest.Supervisor
		Spec map[string]json.RawMessage `json:"spec"`
	}
	ids, full := []string{}, []withSpec{}
	for _, one := range all {
		ids, full = append(ids, one.ID), append(full, withSpec{one, one.Spec()})
	}
	switch query := x.request.URL.Query(); {
	case query.Has("full"):
		return x.sendJSON(http.StatusOK, full)
	case strings.EqualFold(query.Get("state"), "true"):
		return x.sendJSON(http.StatusOK, all)
	}
	return x.sendJSON(http.StatusOK, ids)
}

func showSupervisor(send func(*exchange, ingest.Supervisor) error) handler {
	return func(x *exchange) error {
		one, err := ingest.FindSupervisor(x.request.Context(), x.session, x.request.PathValue("id"))
		if err != nil {
			return err
		}
		return send(x, one)
	}
}

func sendSpec(x *exchange, one ingest.Supervisor) error { return x.sendJSON(http.StatusOK, one.Spec()) }

func sendID(x *exchange) error {
	return x.sendJSON(http.StatusOK, map[string]string{"id": x.request.PathValue("id")})
}

func control(do ingest.Command, reply handler) handler {
	return func(x *exchange) error {
		if err := ingest.Control(x.request.Context(), x.session, x.request.PathValue("id"), do); err != nil {
			return err
		}
		return reply(x)
	}
}

func resetOffsets(x *exchange) error {
	request, err := x.readJSON()
	if err != nil {
		return err
	}
	return control(ingest.ResetOffsets(request), sendID)(x)
}

func controlAll(do ingest.Command) handler {
	return func(x *exchange) error {
		if err := ingest.ControlAll(x.request.Context(), x.session, do); err != nil {
			return err
		}
		return x.sendJSON(http.StatusOK, map[string]string{"status": "success"})
	}
}
