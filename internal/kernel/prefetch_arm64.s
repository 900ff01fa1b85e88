#include "textflag.h"

// func prefetchAt(xs *byte, size int64, places []int32)
TEXT ·prefetchAt(SB), NOSPLIT, $0-40
	MOVD xs+0(FP), R0
	MOVD size+8(FP), R1
	MOVD places_base+16(FP), R2
	MOVD places_len+24(FP), R3

loop:
	MOVW.P 4(R2), R4
	MADD   R1, R0, R4, R4
	PRFM   (R4), PLDL1KEEP
	SUBS   $1, R3
	BNE    loop
	RET

// func prefetchStrings(strs []string)
TEXT ·prefetchStrings(SB), NOSPLIT, $0-24
	MOVD strs_base+0(FP), R0
	MOVD strs_len+8(FP), R1

loop:
	LDP.P 16(R0), (R2, R3)
	PRFM  (R2), PLDL1KEEP
	ADD   R3, R2
	SUB   $1, R2
	PRFM  (R2), PLDL1KEEP
	SUBS  $1, R1
	BNE   loop
	RET
