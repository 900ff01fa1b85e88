package parse

import "strings"

// A Piece is the text of one statement of a script.
type Piece struct {
	SQL  string
	Line int // where it starts in the script, from 1
	// Offset is the number of bytes before it.
	Offset int
}

// A Splitter cuts a script into statements as its text arrives. It does not
// parse, so a mistake in one statement does not hold back those before it.
// The zero Splitter is ready for use.
type Splitter struct {
	text    strings.Builder
	start   int  // where the current statement starts in text
	scanned int  // where to scan on
	begun   bool // whether the current statement has a token before scanned
	lines   int  // line ends before start
	dropped int  // bytes of the script before text
	// stalled is set while no semicolon has come since the last scan ran out.
	stalled bool
}

// Add appends text to the script. It may end anywhere.
func (s *Splitter) Add(text string) {
	if s.start > 0 {
		rest := s.text.String()[s.start:]
		s.text.Reset()
		s.text.WriteString(rest)
		s.scanned -= s.start
		s.dropped += s.start
		s.start = 0
	}
	s.text.WriteString(text)
	s.stalled = s.stalled && !strings.Contains(text, ";")
}

// Pending returns how many bytes have been added and not yet returned.
func (s *Splitter) Pending() int { return s.text.Len() - s.start }

// Next returns the next statement that a semicolon has ended.
func (s *Splitter) Next() (_ Piece, ok bool) {
	text := s.text.String()
	for !s.stalled {
		t := scanToken(text, s.scanned)
		if t.is(";") {
			piece, begun := s.cut(t.start), s.begun
			s.start, s.scanned, s.begun = t.end(), t.end(), false
			if begun {
				return piece, true
			}
			continue
		}
		// What touches the end of the text may go on in the next Add. So may a
		// dollar sign and word there, which could yet become a quote's tag.
		if t.end() == len(text) || t.is("$") && endsInWord(text[t.end():]) {
			s.stalled = true
			break
		}
		s.scanned, s.begun = t.end(), true
	}
	return Piece{}, false
}

// Rest ends the script, once Next has nothing, and returns the statement that
// lacks a semicolon, if there is one.
func (s *Splitter) Rest() (_ Piece, ok bool) {
	piece := s.cut(s.text.Len())
	*s = Splitter{}
	return piece, piece.SQL != ""
}

// cut returns the current statement, without the comments before it.
func (s *Splitter) cut(end int) Piece {
	text := s.text.String()[s.start:end]
	first := scanToken(text, 0).start
	line := s.lines + strings.Count(text[:first], "\n") + 1
	s.lines += strings.Count(text, "\n")
	return Piece{SQL: text[first:], Line: line, Offset: s.dropped + s.start + first}
}

// Split returns the statements of a whole script.
func Split(script string) []Piece {
	var s Splitter
	var pieces []Piece
	s.Add(script)
	for piece, ok := s.Next(); ok; piece, ok = s.Next() {
		pieces = append(pieces, piece)
	}
	if piece, ok := s.Rest(); ok {
		pieces = append(pieces, piece)
	}
	return pieces
}

// Complete reports whether a script leaves no statement unfinished.
func Complete(script string) bool {
	complete := true
	for t := scanToken(script, 0); t.kind != endToken; t = scanToken(script, t.end()) {
		complete = t.is(";")
	}
	return complete
}

// endsInWord reports whether nothing but one word is left.
func endsInWord(rest string) bool {
	for i := range len(rest) {
		if !isWordByte(rest[i]) {
			return false
		}
	}
	return true
}
