package httpapi

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tenondb/tenon/internal/engine"
)

// subscriptionMetrics reads the subscriptions at each scrape. Only a superuser can add to their names.
type subscriptionMetrics struct{ db *engine.Database }

var (
	subscriptionState    = subscriptionMetric("state", "1 for the state that the subscription is in.", "state")
	subscriptionLag      = subscriptionMetric("lag", "Offsets that are yet to be read.")
	subscriptionMessages = subscriptionMetric("messages_total", "Messages read, rejected ones included.")
	subscriptionRejected = subscriptionMetric("rejected_total", "Messages rejected.")
)

func subscriptionMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("tenon_subscription_"+name, help, append([]string{"subscription"}, labels...), nil)
}

func (subscriptionMetrics) Describe(out chan<- *prometheus.Desc) {
	for _, metric := range []*prometheus.Desc{subscriptionState, subscriptionLag, subscriptionMessages, subscriptionRejected} {
		out <- metric
	}
}

func (m subscriptionMetrics) Collect(out chan<- prometheus.Metric) {
	for _, s := range m.db.SubscriptionStatuses() {
		for _, state := range engine.SubscriptionStates {
			out <- prometheus.MustNewConstMetric(subscriptionState, prometheus.GaugeValue, map[bool]float64{true: 1}[state == s.State], s.Name, state)
		}
		if s.Lag >= 0 {
			out <- prometheus.MustNewConstMetric(subscriptionLag, prometheus.GaugeValue, float64(s.Lag), s.Name)
		}
		out <- prometheus.MustNewConstMetric(subscriptionMessages, prometheus.CounterValue, float64(s.Progress.Messages), s.Name)
		out <- prometheus.MustNewConstMetric(subscriptionRejected, prometheus.CounterValue, float64(s.Progress.Rejected), s.Name)
	}
}
