package ingest

import (
	"encoding/base64"
	"io"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/format/protobuf"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// connectionOf returns consumerProperties as a subscription's CONNECTION. Those that only tune a client are ignored.
func connectionOf(v spec.Value) string {
	servers := v.Need().Get("bootstrap.servers").Need()
	hosts, user, options := strings.ReplaceAll(strings.Join(servers.Texts(), ","), " ", ""), "", url.Values{}
	if strings.ContainsAny(hosts, "@?/") {
		servers.Fail("must be like host:9092,host:9092")
	}
	protocol := v.Get("security.protocol").Or("PLAINTEXT")
	switch transport, hasSASL := strings.CutPrefix(strings.ToUpper(protocol.Text()), "SASL_"); {
	case transport != "PLAINTEXT" && transport != "SSL":
		protocol.Unsupported()
	case hasSASL:
		mechanism := v.Get("sasl.mechanism").Or("GSSAPI")
		if name := strings.ToUpper(mechanism.Text()); name != "PLAIN" && name != "SCRAM-SHA-256" && name != "SCRAM-SHA-512" {
			mechanism.Unsupported()
		}
		options.Set("sasl", mechanism.Text())
		login := v.Get("sasl.jaas.config").Need()
		user = url.UserPassword(loginOption(login, "username"), loginOption(login, "password")).String() + "@"
		fallthrough
	default:
		if transport == "SSL" {
			options.Set("tls", "true")
		}
	}
	for _, key := range v.Keys() {
		switch property := v.Get(key); key {
		case "sasl.mechanism", "sasl.jaas.config":
		case "ssl.truststore.location":
			if kind := v.Get("ssl.truststore.type").Or("JKS"); kind.Text() != "PEM" {
				kind.Unsupported()
			} else if options.Has("tls") {
				options.Set("tls_ca", property.Text())
			}
		case "isolation.level", "ssl.truststore.type", "ssl.endpoint.identification.algorithm":
			if text := strings.ToLower(property.Text()); text != "read_committed" && text != "pem" && text != "https" {
				property.Unsupported()
			}
		default:
			if family, _, _ := strings.Cut(key, "."); family == "ssl" || family == "sasl" || family == "druid" || family == "interceptor" {
				v.Refuse(key)
			}
		}
	}
	return strings.TrimSuffix("kafka://"+user+hosts+"?"+options.Encode(), "?")
}

var (
	loginOptions = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))`)
	loginEscapes = regexp.MustCompile(`\\(.)`)
)

// loginOption reads an option of a JAAS login module.
func loginOption(login spec.Value, name string) string {
	for _, option := range loginOptions.FindAllStringSubmatch(login.Text(), -1) {
		if option[1] == name {
			return loginEscapes.ReplaceAllString(option[2]+option[3]+option[4], "$1")
		}
	}
	login.Fail("has no %s", name)
	return ""
}

// formatOptions returns a subscription's options for a format. It has all of them, so that they replace earlier ones.
func formatOptions(v spec.Value, allowed Directories) map[string]string {
	v.Refuse("listDelimiter", "featureSpec", "tryParseNumbers", "findColumnsFromHeader", "hasHeaderRow", "binaryAsString", "extractUnionsByType")
	if v.Get("skipHeaderRows").Count() > 0 {
		v.Refuse("skipHeaderRows")
	}
	options := map[string]string{"format": v.Type(), "columns": "", "delimiter": "", "schema_registry": "", "descriptor_set": "", "message_type": ""}
	switch v.Type() {
	case "json":
	case "csv", "tsv":
		d := druid.ReadDelimited(v, v.Type())
		for _, name := range d.Columns {
			if strings.Contains(name, ",") || strings.TrimSpace(name) != name {
				v.Get("columns").Fail("must have no commas, and no spaces at their ends")
			}
		}
		if options["format"], options["delimiter"], options["columns"] = "csv", d.Delimiter, strings.Join(d.Columns, ","); options["columns"] == "" {
			v.Get("columns").Fail("is required")
		}
	case "avro_stream":
		options["format"], options["schema_registry"] = "avro", registryOf(v.Get("avroBytesDecoder").Need())
	case "protobuf":
		switch decoder := v.Get("protoBytesDecoder").Need(); decoder.Get("type").Or("file").Text() {
		case "file":
			options["descriptor_set"], options["message_type"] = allowed.descriptors(decoder.Get("descriptor").Need()), decoder.Get("protoMessageType").Text()
		case "inline":
			options["descriptor_set"], options["message_type"] = decoder.Get("descriptorString").Need().Text(), decoder.Get("protoMessageType").Text()
		default:
			options["schema_registry"] = registryOf(decoder)
		}
	default:
		v.Unsupported()
	}
	return options
}

func registryOf(decoder spec.Value) string {
	if decoder.Type() != "schema_registry" {
		decoder.Unsupported()
	}
	decoder.Refuse("headers")
	given := decoder.Get("url", "urls").Need()
	u, err := url.Parse(strings.Join(given.Texts(), ""))
	if err != nil || len(given.List()) != 1 {
		given.Fail("must be one URL")
		return ""
	}
	config := decoder.Get("config")
	for _, key := range config.Keys() {
		switch property := config.Get(key); key {
		case "basic.auth.user.info":
			user, password, _ := strings.Cut(property.Text(), ":")
			u.User = url.UserPassword(user, password)
		case "basic.auth.credentials.source":
			if property.Text() != "USER_INFO" && property.Text() != "URL" {
				property.Unsupported()
			}
		default:
			config.Refuse(key)
		}
	}
	return u.String()
}

// descriptors returns a file in base64.
func (d Directories) descriptors(v spec.Value) string {
	path := v.Text()
	if u, err := url.Parse(path); err == nil && u.Scheme == "file" {
		path = u.Path
	} else if strings.Contains(path, "://") {
		v.Check(sqlerr.Unsupported("a descriptor that is not a local file").WithHint("Use the protoBytesDecoder of type inline."))
		return ""
	}
	real, err := d.regularFile(path)
	var file *os.File
	if err == nil {
		file, err = os.Open(real)
	}
	if v.Check(err); err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	set, err := io.ReadAll(io.LimitReader(file, protobuf.MaxSetBytes+1))
	v.Check(err)
	return base64.StdEncoding.EncodeToString(set)
}
