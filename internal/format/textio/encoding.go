package textio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	byteOrderMark = "\ufeff"
	encodingHint  = "Name the file's encoding with the option encoding, such as 'windows-1252', 'windows-1251' or 'shift_jis'."
)

// UTF8 is the encoding that needs no decoding.
var UTF8 = unicode.UTF8

// postgresEncodings maps PostgreSQL's names to the web's, where they differ.
var postgresEncodings = map[string]string{
	"unicode": "utf-8", "sqlascii": "utf-8", "utf16": "utf-16le", "utf16le": "utf-16le", "utf16be": "utf-16be",
	"latin7": "iso-8859-13", "latin8": "iso-8859-14", "latin9": "iso-8859-15", "latin10": "iso-8859-16",
	"koi8r": "koi8-r", "koi8u": "koi8-u", "win866": "ibm866", "eucjp": "euc-jp", "euckr": "euc-kr", "euccn": "gbk", "uhc": "euc-kr",
	"shiftjis": "shift_jis", "cp932": "shift_jis", "cp949": "euc-kr",
}

// SetEncoding takes the option encoding.
func (s *Storage) SetEncoding(o format.Option) error {
	name, err := o.Text()
	if err != nil {
		return err
	}
	bare := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	switch page, isWindows := strings.CutPrefix(bare, "win"); {
	case bare == "latin1" || bare == "iso88591": // which the web reads as Windows-1252
		s.Encoding = charmap.ISO8859_1
		return nil
	case postgresEncodings[bare] != "":
		name = postgresEncodings[bare]
	case isWindows:
		name = "windows-" + strings.TrimPrefix(page, "dows")
	case strings.HasPrefix(bare, "iso8859"):
		name = bare
	}
	if s.Encoding, err = htmlindex.Get(name); err != nil || s.Encoding == encoding.Replacement {
		return o.Invalid("the name of an encoding")
	}
	return nil
}

func (f *File) chooseEncoding(start []byte, given encoding.Encoding) {
	var zeros [2]int
	for i, c := range start {
		if c == 0 {
			zeros[i%2]++
		}
	}
	// Even among Chinese words, separators and line ends have a zero byte.
	mostly := func(side int) bool { return zeros[side] >= max(2, len(start)/16) && zeros[side] > 4*zeros[1-side] }
	begins := func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) }
	switch {
	case begins(byteOrderMark):
		f.bom = int64(len(byteOrderMark))
	case begins("\xff\xfe\x00\x00"), begins("\x00\x00\xfe\xff"):
		f.decoding = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case begins("\xff\xfe"), begins("\xfe\xff"), given == nil && mostly(1):
		f.decoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case given == nil && mostly(0):
		f.decoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case given != UTF8:
		f.decoding, f.mayBeWestern = given, given == nil
	}
}

var errUndecodable = errors.New("undecodable bytes")

// A strictDecoder fails where a decoder would put U+FFFD in place of bad bytes.
type strictDecoder struct{ transform.Transformer }

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	inUTF16 := func() bool {
		return bytes.Contains(src[:read], []byte("\xfd\xff")) || bytes.Contains(src[:read], []byte("\xff\xfd"))
	}
	if bytes.Contains(dst[:written], []byte("\ufffd")) && !inUTF16() {
		err = errUndecodable
	}
	return written, read, err
}

// asciiPrefix returns how many bytes at the start of s are ASCII.
func asciiPrefix(s []byte) int {
	const high = 0x8080808080808080
	word := func(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }
	rest := s
	for len(rest) >= 32 && (word(rest)|word(rest[8:])|word(rest[16:])|word(rest[24:]))&high == 0 {
		rest = rest[32:]
	}
	for len(rest) > 0 && rest[0] < utf8.RuneSelf {
		rest = rest[1:]
	}
	return len(s) - len(rest)
}

// decode makes the chunk's text valid UTF-8 without NUL, or says why it is not.
func (c *Chunk) decode() error {
	f, raw := c.File, memory.Bytes(c.Text)
	if at := bytes.IndexByte(raw, 0); at >= 0 {
		return c.Errorf(at, sqlerr.CharacterNotInRepertoire, "the text holds a NUL byte").
			WithHint("The file is damaged, is not text, or needs the option encoding.")
	}
	at := asciiPrefix(raw)
	switch {
	case at == len(raw):
		return nil
	case utf8.Valid(raw[at:]):
		f.sawUTF8.Store(true)
	case f.mayBeWestern && isWestern(raw[at:]):
		f.sawWestern.Store(true)
		text, err := charmap.Windows1252.NewDecoder().Bytes(raw)
		if err != nil {
			return err
		}
		c.Text, c.widened = memory.String(text), true
	default:
		for r, size := utf8.DecodeRune(raw[at:]); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(raw[at:]) {
			at += size
		}
		return c.Errorf(at, sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, raw[at]).WithHint(encodingHint)
	}
	if f.sawUTF8.Load() && f.sawWestern.Load() {
		return c.Errorf(at, sqlerr.CharacterNotInRepertoire, "the file is partly UTF-8 and partly not").WithHint(encodingHint)
	}
	return nil
}

// isWestern reports whether text that is not UTF-8 is likely Windows-1252. There,
// accents stand among plain letters; other alphabets make long runs of high bytes.
func isWestern(text []byte) bool {
	const longestRun = 3
	run := 0
	for i, c := range text {
		if c < utf8.RuneSelf || c == '\xa0' {
			run = 0
			continue
		}
		_, size := utf8.DecodeRune(text[i:])
		if run++; run > longestRun || size > 1 || charmap.Windows1252.DecodeByte(c) == utf8.RuneError {
			return false
		}
	}
	return true
}
