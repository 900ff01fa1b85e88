package httpapi

import (
	"cmp"
	"strings"
)

// rest answers a path of the REST tree.
func (s *server) rest(x *exchange) error {
	ctx, target := x.request.Context(), x.request.URL
	// RawPath, where there is one, tells a slash or a comma from its escape.
	_, path, _ := strings.Cut(cmp.Or(target.RawPath, target.EscapedPath())[1:], "/")
	reply, err := s.tree.Get(ctx, x.session, path, target.RawQuery)
	if err != nil {
		return err
	}
	defer reply.Close()
	if x.Header().Set("Content-Type", "application/json"); reply.Next != "" {
		x.Header().Set("Link", "<"+reply.Next+`>; rel="next"`)
	}
	return reply.Send(interruptible{x, ctx})
}
