declare noundef nonnull align 8 ptr @f(ptr noalias readonly captures(none), i32 signext range(i32 0, 5), ptr inreg writeonly) nounwind

declare void @f(i32 nonnull, ptr zeroext) ; error[attr-type]: `nonnull` is on parameter 0 of type `i32`, but needs a pointer ; error[attr-type]: `zeroext` is on parameter 1 of type `ptr`, but needs an integer

declare void @f(float noinline) ; error[attr-position]: `noinline` is on parameter 0 of type `float`, but is only for functions

declare nest ptr @f() ; error[attr-position]: `nest` is on the result of type `ptr`, but is only for parameters

declare void @f() nonnull ; error[attr-position]: `nonnull` is on the function, but is only for results and parameters

declare noundef void @f() ; error[attr-type]: `noundef` is on the result of type `void`, but needs a value

declare void @f(i32 writeonly)

declare void @f(<2 x ptr> align 4)

declare void @f(<2 x ptr> nonnull) ; error[attr-type]: `nonnull` is on parameter 0 of type `<2 x ptr>`, but needs a pointer

declare void @f(<2 x i32> signext) ; error[attr-type]: `signext` is on parameter 0 of type `<2 x i32>`, but needs an integer

declare void @f(float noext)

declare void @f({ float, float } nofpclass(nan), [2 x <2 x half>] nofpclass(inf))

declare void @f({ float, double } nofpclass(nan)) ; error[attr-type]: `nofpclass(nan)` is on parameter 0 of type `{ float, double }`, but needs a floating-point type, or a vector, array or structure of one

declare void @f(i64 range(i32 0, 5)) ; error[attr-type]: `range(i32 0, 5)` is on parameter 0 of type `i64`, but needs integers of the range's own width

declare void @f(i32 signext zeroext) ; error[attr-conflict]: `zeroext` and `signext` are both on parameter 0 of type `i32`, but exclude each other

declare void @f(ptr readnone writeonly) ; error[attr-conflict]: `readnone` and `writeonly` are both on parameter 0 of type `ptr`, but exclude each other

declare void @f(ptr byval(i8) nest) ; error[attr-conflict]: `byval` and `nest` are both on parameter 0 of type `ptr`, but exclude each other

declare void @f(ptr sret(i8) inreg)

declare void @f(ptr byref(i8) inreg) ; error[attr-conflict]: `byref` and `inreg` are both on parameter 0 of type `ptr`, but exclude each other

%T = type opaque
declare void @f(ptr byval(%T)) ; error[attr-value]: `byval(%T)` is on parameter 0 of type `ptr`, but its type has no size

%T = type opaque
declare void @f(ptr sret(%T))

declare void @f(ptr byval([4294967296 x i8])) ; error[attr-value]: `byval([4294967296 x i8])` is on parameter 0 of type `ptr`, but its type takes 4 GiB or more

declare void @f(ptr byval([4294967295 x i8]))

declare void @f(ptr byval(target("unknown"))) ; error[attr-value]: `byval(target("unknown"))` is on parameter 0 of type `ptr`, but its type has no size

declare void @f(ptr byval(target("amdgcn.named.barrier", 0))) ; error[attr-value]: `byval(target("amdgcn.named.barrier", 0))` is on parameter 0 of type `ptr`, but its type holds a target type that cannot be on the stack

declare void @f(ptr nest, ptr nest) ; error[attr-repeated]: `nest` is on parameters 0 and 1, but only one may have it

declare void @f(ptr swiftself, i8, ptr swiftself) ; error[attr-repeated]: `swiftself` is on parameters 0 and 2, but only one may have it

declare void @f(i8, i8, ptr sret(i8)) ; error[attr-position]: `sret` is on parameter 2 of type `ptr`, but must be on parameter 0 or 1

declare i8 @f(ptr sret(i8)) ; error[attr-requires]: `sret` is on parameter 0, so the result must be `void`, not `i8`

declare void @f(ptr inalloca(i8), i8) ; error[attr-position]: `inalloca` is on parameter 0 of type `ptr`, but must be on the last

declare i32 @f(i64 returned) ; error[attr-type]: `returned` is on parameter 0 of type `i64`, but the result is `i32`

declare <2 x i32> @f(<4 x i16> returned)

declare void @f(ptr writable) memory(argmem: read) ; error[attr-conflict]: `writable` is on parameter 0 of type `ptr`, but `memory(...)` does not let arguments be written

declare void @f(ptr writable) memory(argmem: write)

declare void @f(i32 immarg) ; error[attr-position]: `immarg` is on parameter 0 of type `i32`, but is only for intrinsics

declare void @llvm.unknown(i32 immarg range(i32 0, 2))

declare void @llvm.unknown(i32 immarg noundef) ; error[attr-conflict]: `immarg` and `noundef` are both on parameter 0 of type `i32`, but `immarg` goes only with `range`

declare void @f(ptr elementtype(i8)) ; error[attr-position]: `elementtype` is on parameter 0 of type `ptr`, but is only for calls of intrinsics and inline assembly

declare void @llvm.unknown(ptr elementtype(i8)) ; error[attr-position]: `elementtype` is on parameter 0 of a declaration, but is only for calls

declare void @f() "aarch64_zt0_undef" ; error[attr-position]: "aarch64_zt0_undef" is on the function, but is only for calls

declare void @f() jumptable ; error[attr-requires]: `jumptable` is on the function, but needs `unnamed_addr` too

declare void @f() unnamed_addr jumptable

declare void @f() optnone ; error[attr-requires]: `optnone` is on the function, but needs `noinline` too

declare void @f() noinline optnone minsize ; error[attr-conflict]: `optnone` and `minsize` are both on the function, but exclude each other

declare void @f() alwaysinline noinline ; error[attr-conflict]: `noinline` and `alwaysinline` are both on the function, but exclude each other

declare ptr @f(i64, i64) allocsize(0, 1) allockind("alloc,zeroed")

declare ptr @f(i64) allocsize(0, 1) ; error[attr-value]: `allocsize` names parameter 1, but there are only 1

declare ptr @f(ptr) allocsize(0) ; error[attr-value]: `allocsize` names parameter 0 of type `ptr`, but needs an integer

declare ptr @f() allockind("alloc,free") ; error[attr-value]: `allockind` needs one of `alloc`, `realloc` and `free`, but has 2

declare void @f() allockind("free,aligned") ; error[attr-value]: `allockind("free")` cannot say how new memory is filled or aligned

declare ptr @f() allockind("alloc,zeroed,uninitialized") ; error[attr-value]: `allockind` has both `zeroed` and `uninitialized`

declare void @f() vscale_range(2, 0)

declare void @f() vscale_range(3, 4) ; error[attr-value]: `vscale_range` starts at 3, which is no power of two

declare void @f() vscale_range(2, 6) ; error[attr-value]: `vscale_range` ends at 6, which is no power of two

declare void @f() vscale_range(8, 4) ; error[attr-value]: `vscale_range` starts at 8, above its end at 4

declare void @f() "frame-pointer"="non-leaf-no-reserve" "no-jump-tables" "anything"="goes" "target-features"=""

declare void @f() "frame-pointer"="some" ; error[attr-string]: "frame-pointer" on the function is "some", but must be "all" or "non-leaf" or "non-leaf-no-reserve" or "reserved" or "none"

declare void @f() "no-nans-fp-math"="yes" ; error[attr-string]: "no-nans-fp-math" on the function is "yes", but must be "true" or "false" or ""

declare void @f(i8 "no-jump-tables"="1") ; error[attr-string]: "no-jump-tables" on parameter 0 of type `i8` is "1", but must be "true" or "false" or ""

declare void @f() "warn-stack-size"="4294967296" ; error[attr-string]: "warn-stack-size" on the function is "4294967296", but must be a decimal number of at most 32 bits

declare void @f() "patchable-function-entry"="+1" ; error[attr-string]: "patchable-function-entry" on the function is "+1", but must be a decimal number of at most 32 bits

declare void @f() "patchable-function-entry-section" ; error[attr-string]: "patchable-function-entry-section" on the function is "", but must be a name

declare void @f() "denormal-fp-math"="dynamic,ieee" "denormal-fp-math-f32"="preserve-sign"

declare void @f() "denormal-fp-math"="ieee,flush" ; error[attr-string]: "denormal-fp-math" on the function is "ieee,flush", but must be one or two of "ieee" or "preserve-sign" or "positive-zero" or "dynamic" or ""

declare void @f() "denormal-fp-math"="ieee,ieee,ieee" ; error[attr-string]: "denormal-fp-math" on the function is "ieee,ieee,ieee", but must be one or two of "ieee" or "preserve-sign" or "positive-zero" or "dynamic" or ""

declare void @f() "target-features"="+a,b" ; error[attr-string]: "target-features" on the function is "+a,b", but must be features between commas, each starting with `+` or `-`

declare void @f() "target-features"="+a," ; error[attr-string]: "target-features" on the function is "+a,", but must be features between commas, each starting with `+` or `-`

declare void @f() "sign-return-address-key"="a_key" ; error[attr-requires]: "sign-return-address-key" is on the function, but needs "sign-return-address" too

declare void @f() "sign-return-address"="all" "sign-return-address-key"="c_key" ; error[attr-string]: "sign-return-address-key" on the function is "c_key", but must be "a_key" or "b_key"

declare void @f() "branch-target-enforcement"="false" "guarded-control-stack"

declare void @f() "aarch64_in_za" "aarch64_out_za" ; error[attr-conflict]: `aarch64_in_za` and `aarch64_out_za` are both on the function, but exclude each other

declare void @f() "aarch64_new_zt0" "aarch64_za_state_agnostic" ; error[attr-conflict]: `aarch64_new_zt0` and `aarch64_za_state_agnostic` are both on the function, but exclude each other

declare void @f(ptr, ...) "modular-format"="printf,1,2,impl,name"

declare void @f(ptr, ...) "modular-format"="printf,1,0,impl,name" ; error[attr-string]: the third part of "modular-format" must number an argument from 1 to 2

declare void @f(ptr) "modular-format"="printf,1,2,impl,name" ; error[attr-string]: the third part of "modular-format" must number an argument from 1 to 1

declare void @f(ptr) "modular-format"="printf,1,1" ; error[attr-string]: "modular-format" needs at least 5 parts between commas, but has 3

declare ptr @f(i64) "alloc-variant-zeroed"="g"
declare ptr @g(i64) allockind("alloc,zeroed")

declare ptr @f(i64) "alloc-variant-zeroed"="g" ; error[attr-string]: "alloc-variant-zeroed" names @g, which lacks `allockind("zeroed")`
declare ptr @g(i64) allockind("alloc")

declare ptr @f(i64) "alloc-variant-zeroed"="g" ; error[attr-string]: "alloc-variant-zeroed" names @g, which has another type
declare ptr @g(i32) allockind("alloc,zeroed")

declare ptr @f(i64) "alloc-variant-zeroed"="g" "alloc-family"="a" ; error[attr-string]: "alloc-variant-zeroed" names @g, which is of another "alloc-family"
declare ptr @g(i64) allockind("alloc,zeroed")

declare float @f(float, ptr) "vector-function-abi-variant"="_ZGVnN4vl8a16_f,_ZGV_LLVM_M2vls0_f(vector_f)"

declare float @f(float, ptr) "vector-function-abi-variant"="_ZGVsMxvu_f"

declare float @f(float) "vector-function-abi-variant"="_ZGVnN4vv_f" ; error[attr-string]: the vector variant "_ZGVnN4vv_f" has 2 parameters, but the function has 1

declare float @f(float) "vector-function-abi-variant"="_ZGV_LLVM_N4v_f" ; error[attr-string]: the vector variant "_ZGV_LLVM_N4v_f" is not of the form _ZGV<isa><mask><lanes><parameters>_<name>

declare float @f(float) "vector-function-abi-variant"="_ZGVnNxv_f" ; error[attr-string]: the vector variant "_ZGVnNxv_f" is not of the form _ZGV<isa><mask><lanes><parameters>_<name>

declare float @f(float) "vector-function-abi-variant"="" ; error[attr-string]: the vector variant "" is not of the form _ZGV<isa><mask><lanes><parameters>_<name>

; shared
declare void @plain()
declare void @safe() speculatable
declare void @variadic(ptr, ...)

define void @f() {
  call void @safe() speculatable
  call void @plain() builtin
  ret void
}

define void @f() {
  call void @plain() speculatable ; error[attr-speculatable]: `speculatable` is on the call, but @plain is not declared `speculatable`
  ret void
}

define void @f(ptr %p) {
  call void %p() speculatable ; error[attr-speculatable]: `speculatable` is on an indirect call, but needs a callee that is declared so
  ret void
}

define void @f() {
  call void addrspacecast (ptr addrspace(1) @far to ptr)() speculatable
  ret void
}
declare void @far() addrspace(1) speculatable

define void @f() {
  call void @plain() preallocated(i8) ; error[attr-position]: `preallocated` is on the call as a whole, which only suits `llvm.call.preallocated.arg`
  ret void
}

define void @f(ptr %p) {
  call void (ptr, ...) @variadic(ptr %p, i32 nonnull 0) ; error[attr-type]: `nonnull` is on variadic argument 1 of type `i32`, but needs a pointer
  ret void
}

define void @f(ptr %p) {
  call void (ptr, ...) @variadic(ptr %p, ptr sret(i8) %p) ; error[attr-position]: `sret` is on variadic argument 1 of type `ptr`, but needs a fixed parameter
  ret void
}

define void @f(ptr %p) {
  call void (ptr, ...) @variadic(ptr nest %p, ptr nest %p) ; error[attr-repeated]: `nest` is on parameters 0 and 1, but only one may have it
  ret void
}

define void @f(ptr %p) {
  call void (ptr, ...) @variadic(ptr %p, ptr inalloca(i8) %p, i8 0) ; error[attr-position]: `inalloca` is on variadic argument 1 of type `ptr`, but must be on the last
  ret void
}

define void @f(ptr %p) {
  call void %p(ptr elementtype(i8) %p) ; error[attr-position]: `elementtype` is on parameter 0 of type `ptr`, but is only for calls of intrinsics and inline assembly
  ret void
}

define void @f() {
  call void @llvm.unknown(i32 immarg 1) ; error[attr-position]: `immarg` is on argument 0 of the call, but not on that parameter of the callee
  ret void
}
declare void @llvm.unknown(i32)
