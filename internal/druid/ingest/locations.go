package ingest

import (
	"net/url"
	"strings"

	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/remote"
)

// locationsOf returns the files of an s3 or http input source.
func locationsOf(source spec.Value) (locations []string) {
	source.Refuse("systemFields", "properties", "endpointConfig", "clientConfig", "proxyConfig", "requestHeaders", "objectGlob")
	if source.Type() == "http" {
		locations = webLocations(source)
	} else {
		locations = s3Locations(source)
	}
	if len(locations) == 0 {
		source.Fail("names no file")
	}
	return locations
}

func webLocations(source spec.Value) (locations []string) {
	user, password := source.Get("httpAuthenticationUsername"), source.Get("httpAuthenticationPassword")
	if password.IsObject() {
		if password.Type() != "default" {
			password.Unsupported()
		}
		password = password.Get("password")
	}
	for _, uri := range source.Get("uris").List() {
		u, err := url.Parse(uri.Text())
		if err != nil || u.Scheme != "http" && u.Scheme != "https" {
			uri.Fail("must be an http or https URL")
			continue
		}
		if user.Exists() {
			u.User = url.UserPassword(user.Text(), password.Text())
		}
		locations = append(locations, u.String())
	}
	return locations
}

func s3Locations(source spec.Value) (locations []string) {
	literal := func(uri spec.Value) string {
		location, err := url.PathUnescape(uri.Text())
		if err != nil || !strings.HasPrefix(location, "s3://") {
			uri.Fail("must be like s3://bucket/path")
		}
		return remote.Literal(location)
	}
	for _, uri := range source.Get("uris").List() {
		locations = append(locations, literal(uri))
	}
	for _, uri := range source.Get("prefixes").List() {
		prefix := literal(uri)
		if strings.Count(prefix, "/") == 2 { // a whole bucket
			prefix += "/"
		}
		locations = append(locations, prefix+"{*,*/**}")
	}
	for _, object := range source.Get("objects").List() {
		locations = append(locations, remote.Literal("s3://"+object.Get("bucket").Need().Text()+"/"+object.Get("path").Need().Text()))
	}
	return locations
}
