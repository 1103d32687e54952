; ModuleID = '<stdin>'
source_filename = "shop \22floor\22.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm ".globl bell"
module asm "bell: ret"

%0 = type { i8 }
%cart = type { i32, %wheel, [2 x %0] }
%wheel = type <{ i8, i64 }>
%"lost key" = type opaque

$till = comdat any

$pair = comdat largest

@0 = private unnamed_addr constant [6 x i8] c"a\\b\0A\FF\00", align 1
@till = linkonce_odr hidden global %cart { i32 -1, %wheel <{ i8 1, i64 2 }>, [2 x %0] zeroinitializer }, section "money", comdat, align 16, !tag !0 #0
@key = external dllimport global %"lost key"
@tls = internal thread_local(initialexec) addrspace(3) externally_initialized global i128 -170141183460469231731687303715884105728, partition "side", code_model "large", no_sanitize_address
@floats = weak dso_local global { half, bfloat, float, float, double, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3E00, bfloat 0xR3F80, float 0x7FF4000000000000, float 2.500000e-01, double 0x3EB0C6F7A0B5ED8D, double 0x3FF3C0C9539B8887, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000001 }, comdat($pair)
@vectors = global { <2 x i1>, <4 x i16>, <2 x float>, <2 x ptr>, [2 x double] } { <2 x i1> splat (i1 true), <4 x i16> <i16 1, i16 poison, i16 undef, i16 4>, <2 x float> splat (float 2.000000e+00), <2 x ptr> <ptr @till, ptr null>, [2 x double] [double 1.000000e+00, double -0.000000e+00] }
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr @till to i64), i64 ptrtoaddr (ptr @key to i64)) to i32)
@inside = global ptr getelementptr inbounds nuw inrange(-4, 8) (%cart, ptr @till, i64 0, i32 1)
@marks = global [4 x ptr] [ptr blockaddress(@jump, %there), ptr dso_local_equivalent @jump, ptr no_cfi @jump, ptr ptrauth (ptr @till, i32 2, i64 77)]
@far = global ptr addrspace(1) addrspacecast (ptr inttoptr (i64 64 to ptr) to ptr addrspace(1))

@other = protected alias i32, getelementptr (i8, ptr @till, i64 4)

@chosen = ifunc void (), ptr @choose

define internal ptr @choose() prefix i32 7 prologue i8 -112 {
  ret ptr null
}

define void @jump(ptr %to) section "text" align 32 gc "shadow-stack" {
  indirectbr ptr %to, [label %there]

there:                                            ; preds = %0
  ret void
}

declare extern_weak cc200 target("spirv.Image", float, 1, 0) @image(<vscale x 2 x i64>, ...) addrspace(2)

attributes #0 = { "bss-section"="quiet" }

!notes = !{!0, !1}

!0 = !{!"text", null, ptr @till, !1}
!1 = distinct !{!1}
