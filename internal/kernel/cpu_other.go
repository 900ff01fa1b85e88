//go:build !amd64

package kernel

func hasAVX2() bool { return false }

// Nothing calls these, as useAVX2 is false.

const noAVX2 = "kernel: this build has no AVX2"

func magnitudeAVX2(xs []int64) uint64                                { panic(noAVX2) }
func minMaxAVX2(xs []int64) (lo int64, hi int64)                     { panic(noAVX2) }
func sumAVX2(xs []int64) int64                                       { panic(noAVX2) }
func addAVX2(dst []int64, a []int64, b []int64)                      { panic(noAVX2) }
func subAVX2(dst []int64, a []int64, b []int64)                      { panic(noAVX2) }
func mulAVX2(dst []int64, a []int64, b []int64)                      { panic(noAVX2) }
func mulAddAVX2(dst []int64, a []int64, m int64, c int64)            { panic(noAVX2) }
func unpack8AVX2(dst []int64, xs *byte, base int64)                  { panic(noAVX2) }
func maskRange8AVX2(mask []uint64, xs *byte, lo uint64, span uint64) { panic(noAVX2) }
func maskBitmap8AVX2(mask []uint64, xs *byte, offset uint32, last uint32, bitmap *uint64) {
	panic(noAVX2)
}
func unpack16AVX2(dst []int64, xs *byte, base int64)                  { panic(noAVX2) }
func maskRange16AVX2(mask []uint64, xs *byte, lo uint64, span uint64) { panic(noAVX2) }
func maskBitmap16AVX2(mask []uint64, xs *byte, offset uint32, last uint32, bitmap *uint64) {
	panic(noAVX2)
}
func unpack32AVX2(dst []int64, xs *byte, base int64)                  { panic(noAVX2) }
func maskRange32AVX2(mask []uint64, xs *byte, lo uint64, span uint64) { panic(noAVX2) }
func maskBitmap32AVX2(mask []uint64, xs *byte, offset uint32, last uint32, bitmap *uint64) {
	panic(noAVX2)
}
func unpack64AVX2(dst []int64, xs *byte, base int64)                         { panic(noAVX2) }
func maskRange64AVX2(mask []uint64, xs *byte, lo uint64, span uint64)        { panic(noAVX2) }
func maskRowsAVX2(rows *int32, mask []uint64, base int32, table *uint64) int { panic(noAVX2) }
func keepMaskedAVX2(xs *int32, mask []uint64, table *uint64) int             { panic(noAVX2) }
func pack32AVX2(dst *byte, xs []int64, base int64)                           { panic(noAVX2) }
func unpackCodes8AVX2(dst []int32, xs *byte, base int64)                     { panic(noAVX2) }
func unpackCodes16AVX2(dst []int32, xs *byte, base int64)                    { panic(noAVX2) }
func unpackCodes32AVX2(dst []int32, xs *byte, base int64)                    { panic(noAVX2) }
func maskSmallBitmap8AVX2(mask []uint64, xs *byte, up uint64, down uint64, last uint64, tables *uint64, soon *byte, step uint64) {
	panic(noAVX2)
}
func maskSmallBitmap16AVX2(mask []uint64, xs *byte, up uint64, down uint64, last uint64, tables *uint64, soon *byte, step uint64) {
	panic(noAVX2)
}
func maskSmallBitmap32AVX2(mask []uint64, xs *byte, up uint64, down uint64, last uint64, tables *uint64, soon *byte, step uint64) {
	panic(noAVX2)
}
func sparseRowsAVX2(rows *int32, mask []uint64, base int32) int { panic(noAVX2) }
func countMaskAVX2(mask []uint64) int                           { panic(noAVX2) }
func unpackNear8AVX2(dst *int64, xs *byte, rows []int32, base int64, lastStart int) int {
	panic(noAVX2)
}
func unpackNear16AVX2(dst *int64, xs *byte, rows []int32, base int64, lastStart int) int {
	panic(noAVX2)
}
func unpackNear32AVX2(dst *int64, xs *byte, rows []int32, base int64, lastStart int) int {
	panic(noAVX2)
}
func unpack24AVX2(dst []int64, xs *byte, base int64)                  { panic(noAVX2) }
func unpackCodes24AVX2(dst []int32, xs *byte, base int64)             { panic(noAVX2) }
func maskRange24AVX2(mask []uint64, xs *byte, lo uint64, span uint64) { panic(noAVX2) }
func maskBitmap24AVX2(mask []uint64, xs *byte, offset uint32, last uint32, bitmap *uint64) {
	panic(noAVX2)
}
