package target

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tenondb/tenon/internal/scenario/wire"
)

const (
	maxReplyBytes = 1 << 30
	// spare is how many rows and pages beyond those expected are read, so that a list with no end is cut off.
	spare = 1000
	// markerPause is the time between two looks for a marker.
	markerPause = time.Millisecond
)

// restTree asks any server of the REST tree. As a Follower it watches for markers.
type restTree struct {
	Spec
	client *http.Client
	base   string // what precedes /api, with no user
}

func newRESTTree(s Spec) *restTree {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.DisableCompression = 0, s.Clients+1, true
	address := s.Target.URL
	return &restTree{
		Spec: s, base: address.Scheme + "://" + address.Host + strings.TrimSuffix(strings.TrimRight(address.EscapedPath(), "/"), "/api"),
		// A redirect is a wrong answer, and must not take the password elsewhere.
		client: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
}

// A page is one reply.
type page struct {
	status  int
	body    []byte
	address *url.URL
	next    string
}

func (r *restTree) get(ctx context.Context, address string) (p page, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return p, err
	}
	if user := r.Target.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return p, err
	}
	defer func() { _ = response.Body.Close() }() // it has been read
	p = page{status: response.StatusCode, address: request.URL, next: nextLink(strings.Join(response.Header.Values("Link"), ","))}
	p.body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return p, err
}

// nextLink returns the address that a Link header gives as rel="next", if any.
func nextLink(header string) string {
	for _, link := range strings.Split(header, "<")[1:] {
		address, parameters, _ := strings.Cut(link, ">")
		for parameter := range strings.SplitSeq(strings.ToLower(parameters), ";") {
			if name, value, _ := strings.Cut(parameter, "="); strings.TrimSpace(name) == "rel" && strings.Contains(" "+strings.Trim(value, "\", \t")+" ", " next ") {
				return address
			}
		}
	}
	return ""
}

func (r *restTree) Ask(ctx context.Context, q *wire.Query) (a wire.Answer, err error) {
	most := int64(len(q.Want.Rows)) + spare
	if q.IsTotal() {
		a.Total, most = new(wire.Total), q.Want.Total.Count+spare
	}
	address := r.base + q.Path()
	for read := int64(0); read <= most; {
		p, err := r.get(ctx, address)
		if err != nil {
			return a, err
		}
		if a.Status = p.status; p.status != http.StatusOK {
			return a, nil
		}
		read += int64(max(1, addEntities(&a, p.body, q.IsList())))
		if p.next == "" || !q.IsList() || a.Flaw != "" {
			return a, nil
		}
		next, err := p.address.Parse(p.next)
		if err != nil || next.Scheme != p.address.Scheme || next.Host != p.address.Host {
			a.Flaw = "the next page is not on this server"
			return a, nil
		}
		address = next.String()
	}
	a.Flaw = "the list goes on far past its end"
	return a, nil
}

// addEntities reads a reply's body into an answer, and returns how many entities it had.
func addEntities(a *wire.Answer, body []byte, isList bool) int {
	entities := make([]struct {
		ID      *int64  `json:"id"`
		Content *string `json:"content"`
	}, 1)
	var err error
	if isList {
		err = json.Unmarshal(body, &entities)
	} else {
		err = json.Unmarshal(body, &entities[0])
	}
	if err != nil || entities == nil {
		a.Flaw = fmt.Sprintf("the reply is not the JSON of what was asked: %.200q", body)
		return 0
	}
	for _, entity := range entities {
		switch {
		case entity.ID == nil:
			a.Flaw = "a row has no id"
		case a.Total != nil:
			a.Total.Add(*entity.ID)
		default:
			addRow(a, *entity.ID, entity.Content)
		}
	}
	return len(entities)
}

func (r *restTree) markerPath(id int64) string {
	return "/api/" + url.PathEscape(r.Scenario.Roots[0].Name) + "/" + strconv.FormatInt(id, 10)
}

// Start fails if the server has an entity already, as a marker left from another run would show too early.
func (r *restTree) Start(ctx context.Context) error {
	p, err := r.get(ctx, r.base+"/api/"+url.PathEscape(r.Scenario.Roots[0].List))
	if err != nil {
		return err
	}
	var a wire.Answer
	switch {
	case p.status == http.StatusNotFound: // it may learn of a type from its first message
	case p.status != http.StatusOK:
		return fmt.Errorf("%s answers with status %d", p.address, p.status)
	case addEntities(&a, p.body, true) > 0:
		return fmt.Errorf("%s already has rows; the server must start empty", p.address)
	}
	return nil
}

// Await looks for the round's markers, each of which follows the round in its partition.
func (r *restTree) Await(ctx context.Context, at Position) ([]int64, error) {
	for _, id := range at.Markers {
		for {
			p, err := r.get(ctx, r.base+r.markerPath(id))
			if err != nil {
				return nil, fmt.Errorf("looking for the marker %s: %w", r.markerPath(id), err)
			}
			if p.status == http.StatusOK {
				break
			} else if p.status != http.StatusNotFound {
				return nil, fmt.Errorf("the marker %s has status %d", r.markerPath(id), p.status)
			}
			time.Sleep(markerPause)
		}
	}
	return at.Offsets, nil
}

func (r *restTree) Describe() string { return "A REST tree, watched by markers" }

func (r *restTree) Close() error {
	r.client.CloseIdleConnections()
	return nil
}
