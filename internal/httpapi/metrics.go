package httpapi

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// metrics holds what Prometheus reads. No label holds any text of a user's, but for the names of subscriptions.
type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
}

func newMetrics(db *engine.Database) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "tenon_http_requests_total", Help: "HTTP requests answered."}, []string{"route", "code"}),
	}
	ended := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "tenon_queries_total", Help: "Statements ended, on any port."}, []string{"outcome"})
	finished, cancelled, failed := ended.WithLabelValues("finished"), ended.WithLabelValues("cancelled"), ended.WithLabelValues("failed")
	elapsed := prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "tenon_query_duration_seconds", Help: "The time that statements took.", Buckets: prometheus.ExponentialBuckets(0.0001, 4, 11),
	})
	db.Observe(func(q engine.Query) {
		switch elapsed.Observe(q.Elapsed.Seconds()); {
		case q.Err == nil:
			finished.Inc()
		case q.Err.Code == sqlerr.QueryCanceled:
			cancelled.Inc()
		default:
			failed.Inc()
		}
	})
	m.registry.MustRegister(m.requests, ended, elapsed, subscriptionMetrics{db}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	gauge := func(name, help string, read func(engine.Stats) int64) {
		m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "tenon_" + name, Help: help}, func() float64 { return float64(read(db.Stats())) }))
	}
	gauge("sessions", "Open sessions, this request's included.", func(s engine.Stats) int64 { return s.Sessions })
	gauge("transactions", "Open transactions, each of which holds a snapshot.", func(s engine.Stats) int64 { return s.Transactions })
	gauge("queries_running", "Statements that are running.", func(s engine.Stats) int64 { return int64(s.Running) })
	gauge("queries_queued", "Statements that wait for admission.", func(s engine.Stats) int64 { return int64(s.Queued) })
	gauge("jobs", "Parts of distributed queries that this node is running.", func(s engine.Stats) int64 { return s.Jobs })
	gauge("memory_used_bytes", "The part of the memory budget in use.", func(s engine.Stats) int64 { return s.MemoryUsed })
	gauge("memory_limit_bytes", "The memory budget; 0 is no limit.", func(s engine.Stats) int64 { return s.MemoryLimit })
	gauge("join_cache_bytes", "The memory that joins keep between queries.", func(s engine.Stats) int64 { return s.CacheBytes })
	gauge("temp_file_bytes", "What running queries have spilled to disk.", func(s engine.Stats) int64 { return s.TempBytes })
	return m
}

func (m *metrics) countRequest(route string, status int) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
}

func (m *metrics) serve(x *exchange) error {
	promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}).ServeHTTP(x, x.request)
	return nil
}
