package ingest

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/types/joda"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// An envelope is the inputFormat kafka: it names the fields for what a message has beside its value.
type envelope struct {
	time, topic, key, headerPrefix string
	hasHeaders                     bool
	// keyPattern has the key as its first group. It is nil if there is no keyFormat.
	keyPattern *regexp.Regexp
}

// valueFormat returns the format of messages' values.
func valueFormat(io spec.Value) spec.Value {
	v := io.Get("inputFormat").Need()
	if v.Type() == "kafka" {
		return v.Get("valueFormat").Need()
	}
	return v
}

func readEnvelope(v spec.Value) *envelope {
	if v.Type() != "kafka" {
		return nil
	}
	headers, key := v.Get("headerFormat"), v.Get("keyFormat")
	e := &envelope{
		time: v.Get("timestampColumnName").Or("kafka.timestamp").Text(), topic: v.Get("topicColumnName").Or("kafka.topic").Text(),
		key: v.Get("keyColumnName").Or("kafka.key").Text(), headerPrefix: v.Get("headerColumnPrefix").Or("kafka.header.").Text(),
		hasHeaders: headers.Exists(),
	}
	if encoding := headers.Get("encoding").Or("UTF-8"); e.hasHeaders && headers.Type() != "string" {
		headers.Unsupported()
	} else if !strings.EqualFold(encoding.Text(), "UTF-8") {
		encoding.Unsupported()
	}
	var err error
	switch key.Type() {
	case "tsv":
		e.keyPattern, err = regexp.Compile(`(?s)^(.*?)(?:` + regexp.QuoteMeta(key.Get("delimiter").Or("\t").Text()) + `|$)`)
	case "regex":
		e.keyPattern, err = regexp.Compile(`^(?:` + key.Get("pattern").Need().Text() + `)$`)
	default:
		if key.Exists() {
			key.Unsupported()
		}
	}
	if err != nil || e.keyPattern != nil && e.keyPattern.NumSubexp() == 0 {
		key.Fail("needs a pattern that has a group")
	}
	return e
}

// each gives the fields, as JSON.
func (e *envelope) each(topic string, messages engine.Messages, number int, yield func(name, value string)) {
	quoted := func(text string) string { return string(jsonb.AppendQuoted(nil, text)) }
	if at := messages.Value(number, bind.MessageTime); !at.Null {
		yield(e.time, strconv.FormatInt(at.Int/joda.Milli, 10))
	}
	yield(e.topic, quoted(topic))
	if e.hasHeaders {
		for name, value := range jsonb.Members(messages.Value(number, bind.MessageHeaders).Str) {
			yield(e.headerPrefix+name, value)
		}
	}
	if key := messages.Value(number, bind.MessageKey); e.keyPattern != nil && !key.Null {
		if groups := e.keyPattern.FindStringSubmatch(key.Str); groups != nil {
			yield(e.key, quoted(groups[1]))
		}
	}
}
