package main

import "fmt"

const (
	graphEdges = 2_000_000
	graphNodes = 1_000_000
)

// skewedNode returns a node's number, from a pseudo-random one below 2³¹ - 1. It is a cube,
// so that node k has a share of the edges that falls as k^-⅔, and is then scattered.
func skewedNode(random string) string {
	u := fmt.Sprintf("(%s %% %d)", random, graphNodes)
	cube := fmt.Sprintf("(%s * %[1]s * %[1]s)", u)
	return fmt.Sprintf("((%s - %[1]s %% %d) %% 1000003)::int", cube, graphNodes*graphNodes)
}

// runTriangles finds directed triangles in a graph whose hubs have many edges in and out.
func runTriangles(s *settings) error {
	const triangles = "SELECT count(*) FROM edges a JOIN edges b ON a.dst = b.src JOIN edges c ON b.dst = c.src AND c.dst = a.src"
	table := s.newReport(fmt.Sprintf("Triangles in a skewed graph of 2M edges, %d threads, ms", s.threads))
	_, err := s.withField(func(all field) error {
		err := all.exec(fmt.Sprintf(`CREATE TABLE edges AS SELECT DISTINCT %s AS src, %s AS dst FROM
			(SELECT r, r * r %% 2147483629 AS q FROM (SELECT i * i %% 2147483647 * 48271 %% 2147483647 AS r FROM generate_series(1::bigint, %d) s (i)) numbers) pairs`,
			skewedNode("r"), skewedNode("q"), graphEdges))
		if err != nil {
			return err
		}
		return table.run("count", all.askingAlways(triangles))
	})
	return err
}
