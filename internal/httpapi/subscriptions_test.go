package httpapi

import "testing"

func TestMetricsShowSubscriptions(t *testing.T) {
	s := start(t, "")
	s.want(postSQL, "CREATE TABLE t (id int)", 200, "")
	s.want(postSQL, "CREATE SUBSCRIPTION s CONNECTION 'kafka://127.0.0.1' PUBLICATION p WITH (table = 't', enabled = false)", 200, "")
	s.want("GET /metrics", "", 200, `tenon_subscription_state{state="disabled",subscription="s"} 1`)
	s.want("GET /metrics", "", 200, `tenon_subscription_rejected_total{subscription="s"} 0`)
}
