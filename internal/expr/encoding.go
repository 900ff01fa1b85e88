package expr

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (r *registry) addEncodings() {
	for _, t := range []string{"text", "bytea"} {
		r.define("md5("+t+") text", func(c *call, a []value) (value, error) {
			sum := md5.Sum(memory.Bytes(a[0].Str))
			return c.keep(hex.AppendEncode(c.buffer(), sum[:]))
		}).safe()
	}
	r.defineHash("sha224", sha256.New224)
	r.defineHash("sha256", sha256.New)
	r.defineHash("sha384", sha512.New384)
	r.defineHash("sha512", sha512.New)
	r.define("encode(bytea,text) text", encode)
	r.define("decode(text,text) bytea", decode)
	r.define("convert_to(text,text) bytea", convertEncoding)
	r.define("convert_from(bytea,text) text", convertEncoding)
	r.define("get_byte(bytea,int4) int4", func(_ *call, a []value) (value, error) {
		if n := int64(len(a[0].Str)); a[1].Int < 0 || a[1].Int >= n {
			return fail(sqlerr.ArraySubscriptError, "index %d out of valid range, 0..%d", a[1].Int, n-1)
		}
		return integer(int(a[0].Str[a[1].Int]))
	})
	r.defineRadix("to_hex", 16)
	r.defineRadix("to_oct", 8)
	r.defineRadix("to_bin", 2)
	r.define("gen_random_uuid|uuidv4() uuid", func(*call, []value) (value, error) {
		var b [16]byte
		_, err := rand.Read(b[:])
		b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80 // version and variant
		return types.UUIDValue(b), err
	}).volatile = true
	r.define("quote_ident(text) text", mapText(QuoteIdentifier))
	r.define("quote_literal(any) text", quoteArgument)
	r.define("quote_nullable(any) text", quoteArgument).onNulls()
	r.define("format(text,any...) text", format).onNulls()
}

func (r *registry) defineHash(name string, newHash func() hash.Hash) {
	r.define(name+"(bytea) bytea", func(c *call, a []value) (value, error) {
		h := newHash()
		h.Write(memory.Bytes(a[0].Str))
		return c.keep(h.Sum(c.buffer()))
	}).safe()
}

func (r *registry) defineRadix(name string, base int) {
	r.define(name+"(int4) text", func(_ *call, a []value) (value, error) {
		return text(strconv.FormatUint(uint64(uint32(a[0].Int)), base))
	})
	r.define(name+"(int8) text", func(_ *call, a []value) (value, error) { return text(strconv.FormatUint(uint64(a[0].Int), base)) })
}

func unknownEncoding(name string) (value, error) {
	return fail(sqlerr.InvalidParameterValue, `unrecognized encoding: "%s"`, name)
}

func encode(c *call, a []value) (value, error) {
	const bytesPerLine = 57
	data, out := memory.Bytes(a[0].Str), c.buffer()
	switch lowerASCII(a[1].Str) {
	case "hex":
		out = hex.AppendEncode(out, data)
	case "base64":
		for ; len(data) >= bytesPerLine; data = data[bytesPerLine:] {
			out = append(base64.StdEncoding.AppendEncode(out, data[:bytesPerLine]), '\n')
		}
		out = base64.StdEncoding.AppendEncode(out, data)
	case "escape":
		for _, b := range data {
			switch {
			case b == 0 || b >= utf8.RuneSelf:
				out = fmt.Appendf(out, `\%03o`, b)
			case b == '\\':
				out = append(out, b, b)
			default:
				out = append(out, b)
			}
		}
	default:
		return unknownEncoding(a[1].Str)
	}
	return c.keep(out)
}

func decode(c *call, a []value) (value, error) {
	switch lowerASCII(a[1].Str) {
	case "hex":
		return checkedText(types.DecodeHex(a[0].Str))
	case "escape":
		return checkedText(types.DecodeEscapes(a[0].Str))
	case "base64":
		out, err := base64.StdEncoding.AppendDecode(c.buffer(), memory.Bytes(a[0].Str))
		if err != nil {
			return fail(sqlerr.InvalidParameterValue, "invalid base64 sequence: %v", err)
		}
		return c.keep(out)
	}
	return unknownEncoding(a[1].Str)
}

func convertEncoding(_ *call, a []value) (value, error) {
	if name := lowerASCII(a[1].Str); name != "utf8" && name != "utf-8" {
		return types.Null, sqlerr.Unsupported(`the encoding "%s"`, a[1].Str)
	}
	return a[0], types.CheckText(a[0].Str)
}

// QuoteIdentifier returns a name as SQL, in quotes only if it needs them.
func QuoteIdentifier(s string) string {
	if s != "" && s[0] > '9' && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
		if scanned, err := oliphant.Scan(s); err == nil && scanned.Tokens[0].KeywordKind <= ast.KeywordKind_UNRESERVED_KEYWORD {
			return s
		}
	}
	return quoteWith(s, `"`)
}

func quoteLiteral(s string, null bool) string {
	switch {
	case null:
		return "NULL"
	case strings.Contains(s, `\`):
		return "E" + quoteWith(strings.ReplaceAll(s, `\`, `\\`), "'")
	}
	return quoteWith(s, "'")
}

func quoteArgument(c *call, a []value) (value, error) {
	return text(quoteLiteral(castToText(c.argType(0), a[0], c.env), a[0].Null))
}

// cutNumber splits off at most limit digits. It returns -1 if there are none.
func cutNumber(s string, limit int) (n int64, rest string) {
	digits := min(len(s)-len(strings.TrimLeft(s, "0123456789")), limit)
	n, err := strconv.ParseInt(s[:digits], 10, 64)
	if err != nil {
		return -1, s
	}
	return n, s[digits:]
}

// format fills each %[position$][-][width]{s,I,L} of its first argument.
func format(c *call, a []value) (value, error) {
	if a[0].Null {
		return types.Null, nil
	}
	out, next := c.buffer(), 1
	for rest := a[0].Str; len(out) <= maxValueBytes; {
		before, spec, found := strings.Cut(rest, "%")
		if out = append(out, before...); !found {
			break
		}
		if rest, found = strings.CutPrefix(spec, "%"); found {
			out = append(out, '%')
			continue
		}
		if position, after := cutNumber(spec, 9); position > 0 && strings.HasPrefix(after, "$") {
			next, spec = int(position), after[1:]
		}
		spec, leftAligned := strings.CutPrefix(spec, "-")
		width, spec := cutNumber(spec, 7)
		switch {
		case strings.HasPrefix(spec, "*"):
			return types.Null, sqlerr.Unsupported("a width of * in format()")
		case spec == "" || !strings.Contains("sIL", spec[:1]):
			return fail(sqlerr.InvalidParameterValue, "unrecognized format() type specifier")
		case next >= len(a):
			return fail(sqlerr.InvalidParameterValue, "too few arguments for format()")
		case spec[0] == 'I' && a[next].Null:
			return fail(sqlerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
		}
		s := ""
		if !a[next].Null {
			s = string(c.appendText(nil, next, a))
		}
		switch spec[0] {
		case 'I':
			s = QuoteIdentifier(s)
		case 'L':
			s = quoteLiteral(s, a[next].Null)
		}
		if padding := strings.Repeat(" ", int(max(width-c.length(s), 0))); leftAligned {
			s += padding
		} else {
			s = padding + s
		}
		out, rest, next = append(out, s...), spec[1:], next+1
	}
	return c.keep(out)
}
