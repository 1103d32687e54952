define void @f(ptr %p) {
  %x = load i8, ptr %p, !range !{i8 -9, i8 -5, i8 1, i8 3, i8 100, i8 -100}
  %y = load <2 x i128>, ptr %p, !range !{i128 -1, i128 1, i128 18446744073709551616, i128 18446744073709551617}
  ret void
}

define void @f(ptr %p) {
  store i8 0, ptr %p, !range !{i8 0, i8 1} ; error[metadata-place]: `!range` is on `store` of type `void`, but is only for loads and calls
  ret void
}

define void @f(ptr %p) {
  %x = load i8, ptr %p, !range !{i8 0} ; error[metadata-range]: `!range` must hold one or more pairs of bounds, but has 1 operands
  ret void
}

define void @f(ptr %p) {
  %x = load i8, ptr %p, !range !{i16 0, i16 1} ; error[metadata-range]: the bounds of range 0 in `!range` must be `i8` constants
  ret void
}

define void @f(ptr %p) {
  %x = load float, ptr %p, !range !{i32 0, i32 1} ; error[metadata-range]: `!range` can only describe integers
  ret void
}

define void @f(ptr %p) {
  %x = load i8, ptr %p, !range !{i8 -1, i8 -1} ; error[metadata-range]: the bounds of range 0 in `!range` are equal
  ret void
}

define void @f(ptr %p) {
  %x = load i8, ptr %p, !range !{i8 0, i8 2, i8 2, i8 4} ; error[metadata-range]: ranges 0 and 1 in `!range` overlap or touch
  ret void
}

define void @f(ptr %p) {
  %x = load i8, ptr %p, !range !{i8 1, i8 2, i8 -9, i8 -5} ; error[metadata-range]: range 1 in `!range` must start above the one before it, as signed numbers
  ret void
}

define void @f(ptr %p) {
  %x = load i8, ptr %p, !range !{i8 1, i8 3, i8 5, i8 6, i8 9, i8 2} ; error[metadata-range]: the last range in `!range` wraps around into the first
  ret void
}

define void @f(ptr %p) {
  store i8 0, ptr %p, !noalias.addrspace !{i64 5, i64 6} ; error[metadata-range]: the bounds of range 0 in `!noalias.addrspace` must be `i32` constants
  ret void
}

define void @f(ptr %p) {
  %x = load ptr, ptr %p, !nonnull !{}, !align !{i64 8}, !dereferenceable !{i64 4}, !invariant.group !{}
  %y = inttoptr i64 8 to ptr, !nofree !{}
  store ptr %x, ptr %p, !captures !{!"address"}
  ret void
}

define void @f(ptr %p) {
  %x = load i64, ptr %p, !nonnull !{} ; error[metadata-place]: `!nonnull` is on `load` of type `i64`, but is only for loads of a pointer; a call uses the attribute
  ret void
}

define void @f(ptr %p) {
  %x = load ptr, ptr %p, !nonnull !{i8 1} ; error[metadata-shape]: `!nonnull` must hold nothing
  ret void
}

define void @f(ptr %p) {
  %x = load ptr, ptr %p, !align !{i64 3} ; error[metadata-shape]: `!align` must hold one `i64` that is a power of two up to 2^32
  ret void
}

define void @f(ptr %p) {
  %x = call ptr %p(), !dereferenceable !{i64 4} ; error[metadata-place]: `!dereferenceable` is on `call` of type `ptr`, but is only for a `load` or `inttoptr` that gives a pointer; a call uses the attribute
  ret void
}

define void @f(ptr %p) {
  store ptr %p, ptr %p, !captures !{!"none"} ; error[metadata-shape]: `!captures` must hold one or more of "address", "address_is_null", "provenance" and "read_provenance"
  ret void
}

define void @f(float %x) {
  %y = fdiv float %x, %x, !fpmath !{float 2.5}
  ret void
}

define void @f(float %x) {
  %y = fdiv float %x, %x, !fpmath !{double 2.5} ; error[metadata-shape]: `!fpmath` must hold one positive, finite `float`
  ret void
}

define void @f(float %x) {
  %y = fdiv float %x, %x, !fpmath !{float 0.0} ; error[metadata-shape]: `!fpmath` must hold one positive, finite `float`
  ret void
}

define void @f() {
  ret void, !annotation !{!"a", !{!"b", !"c"}}
}

define void @f() {
  ret void, !annotation !{} ; error[metadata-shape]: `!annotation` must hold one or more strings, or nodes of strings
}

define void @f() {
  fence acquire, !mmra !{!{!"a", !"b"}}
  ret void
}

define void @f() {
  fence acquire, !mmra !{!"a"} ; error[metadata-shape]: `!mmra` must hold two strings, or nodes of two strings
  ret void
}

define void @f(ptr %p) {
  call void %p() memory(none), !mmra !{} ; error[metadata-place]: `!mmra` is on `call` of type `void`, but is only for instructions that touch or order memory
  ret void
}

define void @f(ptr %p) {
  call void %p(), !callee_type !{!{i64 0, !"_ZTSFvE.generalized"}}, !alloc_token !{!"T", i1 true}, !callsite !{i64 1}, !memprof !{!{!{i64 1}, !"cold", !{i64 1, i64 2}}}
  ret void
}

define void @f(ptr %p) {
  call void %p(), !callee_type !{!{i64 0, !"_ZTSFvE"}} ; error[metadata-shape]: `!callee_type` must hold nodes of a zero and a type name that ends in `.generalized`
  ret void
}

define void @f(ptr %p) {
  call void %p(), !memprof !{!{!{i64 1}, i64 2}} ; error[metadata-profile]: context 0 of `!memprof` must hold a node of integers, a string, and then only pairs of integers
  ret void
}

define void @f(ptr %p) {
  call void %p(), !callsite !{} ; error[metadata-shape]: `!callsite` must hold one or more integers
  ret void
}

define void @f(i1 %c) {
  br i1 %c, label %a, label %a, !prof !{!"branch_weights", !"expected", i32 1, i32 9}
a:
  br label %b, !prof !{!"branch_weights", i32 1}
b:
  ret void
}

define void @f(i1 %c) {
  br i1 %c, label %a, label %a, !prof !{!"branch_weights", i32 1} ; error[metadata-profile]: this `br` needs 2 branch weights, but has 1
a:
  ret void
}

define void @f(i1 %c) {
  %x = select i1 %c, i8 0, i8 1, !prof !{!"branch_weights", i32 1, null} ; error[metadata-profile]: each branch weight must be an integer constant
  ret void
}

define void @f() {
  ret void, !prof !{!"unknown", !"pass"} ; error[metadata-profile]: this `ret` has no branches to weigh
}

define void @f(ptr %p) {
  call void %p(), !prof !{!"VP", i32 0, i64 9, i64 1, i64 9}
  ret void
}

define void @f(ptr %p) {
  call void %p(), !prof !{!"VP", i32 0, i64 9} ; error[metadata-profile]: a value profile must hold a kind, a total, and one or more pairs of a value and a count
  ret void
}

define void @f(ptr %p) {
  call void %p(), !prof !{!"VP", i32 3, i64 9, i64 1, i64 9} ; error[metadata-profile]: the kind of a value profile must be a number from 0 to 2
  ret void
}

define void @f(ptr %p) {
  %x = load ptr, ptr %p, !prof !{!"VP", i32 1, i64 9, i64 1, i64 9} ; error[metadata-profile]: a value profile of kind 1 is only for calls
  ret void
}

define void @f(ptr %p) {
  call void %p(), !prof !{!"other", i32 1} ; error[metadata-profile]: an instruction's `!prof` must be "branch_weights", "VP" or "unknown"
  ret void
}

define void @f() {
  ret void, !llvm.loop !0
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.estimated_trip_count", i64 5} ; error[metadata-shape]: an estimated trip count must be one integer of at most 32 bits

!0 = !{!"llvm.loop.estimated_trip_count", !"never used"}

define void @f() {
  ret void, !noalias !{!0}, !llvm.access.group !{!2}
}
!0 = distinct !{!0, !1, !"scope"}
!1 = !{!"domain"}
!2 = distinct !{}

define void @f() {
  ret void, !alias.scope !{!{!"scope"}} ; error[metadata-scope]: scope 0 of the list must be a node of itself or a name, then a domain, then perhaps a string
}

define void @f() {
  ret void, !alias.scope !{!{!"scope", !{i8 1}}} ; error[metadata-scope]: the domain of scope 0 must be a node of itself or a name, then perhaps a string
}

define void @f() {
  ret void, !llvm.access.group !{!{}} ; error[metadata-scope]: `!llvm.access.group` must be `distinct !{}`, or a list of such nodes
}

; shared
define void @f(ptr %p) {
  store i32 0, ptr %p, !tbaa !0
  ret void
}
!10 = !{!"root"}
!11 = !{!"int", !10, i64 0}
!12 = !{!"float", !10, i64 0}
!13 = !{!"pair", !11, i64 0, !12, i64 4}
!21 = !{!10, i64 4, !"int"}
!23 = !{!10, i64 8, !"pair", !21, i64 0, i64 4, !21, i64 4, i64 4}

!0 = !{!13, !12, i64 4, i64 1}

!0 = !{!23, !21, i64 4, i64 4}

!0 = !{!13, !12, i64 0} ; error[metadata-tbaa]: the accessed type is not at that offset in the base type

!0 = !{!13, !12, i64 6} ; error[metadata-tbaa]: the access starts 2 bytes inside a scalar or the accessed type

!0 = !{!13, !13, i64 0} ; error[metadata-tbaa]: the accessed type must be a scalar: a name and a parent, which leads to a root

!0 = !{!13, !11, i32 0} ; error[metadata-tbaa]: field 0 of a type must be a node and then constants, with an offset of the same type as the tag's

!0 = !{!13, !11, i64 0, i64 2} ; error[metadata-tbaa]: an access tag can only end in one more constant, 0 or 1, for immutability

!0 = !{!13, !11, !"0"} ; error[metadata-tbaa]: the offset of an access tag must be an integer constant

!0 = !{!13, null, i64 0} ; error[metadata-tbaa]: the base type and the accessed type of an access tag must be nodes

!0 = !{!23, !21, i64 4} ; error[metadata-tbaa]: an access tag for sized types must have a constant size after its offset

!0 = !{!1, !11, i64 0} ; error[metadata-tbaa]: field 1 of a type starts before the one before it
!1 = !{!"backwards", !11, i64 4, !11, i64 0}

!0 = !{!1, !11, i64 60}
!1 = !{!"wide", !11, i64 0, !11, i64 4, !11, i64 8, !11, i64 12, !11, i64 16, !11, i64 20, !11, i64 24, !11, i64 28, !11, i64 32, !11, i64 36, !11, i64 40, !11, i64 44, !11, i64 48, !11, i64 52, !11, i64 56, !11, i64 60, !11, i64 64}

!0 = !{!1, !11, i64 0} ; error[metadata-tbaa]: field 17 of a type starts before the one before it
!1 = !{!"wide and backwards", !11, i64 0, !11, i64 4, !11, i64 8, !11, i64 12, !11, i64 16, !11, i64 20, !11, i64 24, !11, i64 28, !11, i64 32, !11, i64 36, !11, i64 40, !11, i64 44, !11, i64 48, !11, i64 52, !11, i64 56, !11, i64 60, !11, i64 64, !11, i64 0}

!0 = !{!1, !11, i64 0} ; error[metadata-tbaa]: no field of a type on the path holds offset 0
!1 = !{!"late", !11, i64 4}

!0 = !{!1, !11, i64 0} ; error[metadata-tbaa]: the types below the base type form a cycle
!1 = !{!"itself", !1, i64 0, !11, i64 4}

!0 = !{!1, !11, i64 0} ; error[metadata-tbaa]: a type must hold a name, and then a type and an offset for each field
!1 = !{!"odd", !11, i64 0, !11}

!0 = !{!1, !11, i64 0}
!1 = !{i64 1, !11}

!0 = !{!1, !21, i64 0, i64 4} ; error[metadata-tbaa]: no field of a type on the path holds offset 0
!1 = !{!21, i64 4, !"child"}
