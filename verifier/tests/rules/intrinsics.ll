declare i8 @llvm.trap(i8)

define void @f() {
  %x = call i32 @llvm.abs.i32(i64 1, i1 false) ; error[intrinsic-signature]: @llvm.abs.i32 is declared wrongly: parameter 0 has a wrong type; found `i32 (i64, i1)`, expected T0 (T0, i1), where T0 is an integer or a vector of integers
  ret void
}
declare i32 @llvm.abs.i32(i64, i1)

define void @f() {
  %x = call float @llvm.ctpop.f32(float 0.0) ; error[intrinsic-signature]: @llvm.ctpop.f32 is declared wrongly: the result has a wrong type; found `float (float)`, expected T0 (T0), where T0 is an integer or a vector of integers
  ret void
}
declare float @llvm.ctpop.f32(float)

define void @f() {
  call void @llvm.trap(i8 1) ; error[intrinsic-call-type]: an intrinsic must be called directly and with its own type; the call has type `void (i8)`, and @llvm.trap has type `void ()`
  ret void
}
declare void @llvm.trap()

define void @f() {
  call void @llvm.unknown(i8 1) ; error[intrinsic-call-type]: an intrinsic must be called directly and with its own type; the call has type `void (i8)`, and @llvm.unknown has type `void ()`
  ret void
}
declare void @llvm.unknown()

define void @f(ptr %p) {
  store ptr @llvm.trap, ptr %p ; error[intrinsic-use]: @llvm.trap is an intrinsic, and has no address to take
  ret void
}
declare void @llvm.trap()

define void @f(i1 %c) {
  %x = call i8 @llvm.abs(i8 1, i1 %c) ; error[immediate]: argument 1 of @llvm.abs.i8 is %c, but `immarg` needs a plain number
  ret void
}

define void @f() {
  %x = call i8 @llvm.abs(i8 1, i1 poison) ; error[immediate]: argument 1 of @llvm.abs.i8 is `i1 poison`, but `immarg` needs a plain number
  ret void
}

define void @f() {
  call void @llvm.nvvm.tensormap.replace.fill.mode(ptr addrspace(1) null, i32 2) ; error[immediate]: argument 1 of @llvm.nvvm.tensormap.replace.fill.mode.p1 is `i32 2`, which is outside `range(i32 0, 2)`
  ret void
}

define void @f(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8, i32 1), "nonnull"(ptr %p), "cold"(), "ignore"(i8 1), "separate_storage"(ptr %p, ptr %p) ]
  ret void
}

define void @f(ptr %p) {
  call void @llvm.assume(i1 false) [ "nonnull"(ptr %p) ] ; error[intrinsic-argument]: llvm.assume: argument 0 is `i1 false`, but must be `true` when there are operand bundles
  ret void
}

define void @f(ptr %p) {
  call void @llvm.assume(i1 true) [ "tasty"(ptr %p) ] ; error[bundle]: llvm.assume: the bundle tag "tasty" is not the name of an attribute
  ret void
}

define void @f(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p) ] ; error[bundle]: llvm.assume: a "align" bundle must hold a pointer, an integer and perhaps an offset
  ret void
}

define void @f(ptr %p) {
  call void @llvm.assume(i1 true) [ "nonnull"() ] ; error[bundle]: llvm.assume: a "nonnull" bundle must hold one value
  ret void
}

define void @f(ptr %p) {
  call void @llvm.assume(i1 true) [ "dereferenceable_or_null"(ptr %p, ptr %p) ] ; error[bundle]: llvm.assume: a "dereferenceable_or_null" bundle must hold a value and an integer constant
  ret void
}

define void @f(ptr %p) {
  call void @llvm.prefetch(ptr %p, i32 0, i32 4, i32 0) ; error[intrinsic-argument]: llvm.prefetch: argument 2 is `i32 4`, but must be from 0 to 3
  ret void
}

define void @f(ptr %p) {
  call void @llvm.aarch64.prefetch(ptr %p, i32 0, i32 3, i32 2, i32 0) ; error[intrinsic-argument]: llvm.aarch64.prefetch: argument 3 is `i32 2`, but must be from 0 to 1
  ret void
}

define void @f(ptr %p) {
  %x = call i64 @llvm.aarch64.ldxr(ptr %p) ; error[intrinsic-argument]: llvm.aarch64.ldxr: argument 0 needs the attribute `elementtype`
  ret void
}

define void @f(ptr %p) {
  %x = call i32 @llvm.arm.strex(i32 0, ptr elementtype(i32) %p)
  ret void
}

define void @f(ptr %p) {
  call void @llvm.memcpy.element.unordered.atomic(ptr align 4 %p, ptr align 2 %p, i32 8, i32 4) ; error[intrinsic-argument]: llvm.memcpy.element.unordered.atomic: argument 1 needs an `align` of at least the element size, 4
  ret void
}

define void @f(ptr %p) {
  call void @llvm.memset.element.unordered.atomic(ptr align 4 %p, i8 0, i32 6, i32 3) ; error[intrinsic-argument]: llvm.memset.element.unordered.atomic: argument 3 is `i32 3`, but must be a power of two
  ret void
}

define void @f(ptr %p) {
  %x = call ptr @llvm.ptrmask(ptr %p, i32 1) ; error[intrinsic-type]: llvm.ptrmask: the mask must be as wide as the pointer's index, 64 bits, but the call has type `ptr (ptr, i32)`
  ret void
}

define void @f(ptr %p) {
  %x = call ptr @llvm.ptrmask(ptr %p, <1 x i64> poison) ; error[intrinsic-type]: llvm.ptrmask: argument 1 and the result must have the same number of lanes, but the call has type `ptr (ptr, <1 x i64>)`
  ret void
}

define void @f(ptr %p) {
  %x = call ptr @llvm.threadlocal.address(ptr %p) ; error[intrinsic-argument]: llvm.threadlocal.address: argument 0 is %p, but must be a `thread_local` global
  ret void
}

define void @f(ptr %p) {
  %x = call ptr addrspace(1) @llvm.thread.pointer() ; error[intrinsic-type]: llvm.thread.pointer: the result must be in the address space of globals, 0, but the call has type `ptr addrspace(1) ()`
  ret void
}

define void @f(ptr %p) {
  call void @llvm.init.trampoline(ptr %p, ptr %p, ptr %p) ; error[intrinsic-argument]: llvm.init.trampoline: argument 1 is %p, but must be a function
  ret void
}

define void @f(ptr %p) {
  %x = call ptr @llvm.invariant.start(i64 -2, ptr %p) ; error[intrinsic-argument]: llvm.invariant.start: argument 0 is `i64 -2`, but must be a size, or -1
  ret void
}

define void @f(ptr %p) {
  call void @llvm.lifetime.start(ptr %p) ; error[intrinsic-argument]: llvm.lifetime.start: argument 0 is %p, but must be an `alloca` or `poison`
  ret void
}

define void @f(ptr %p) {
  call void @llvm.stackprotector(ptr %p, ptr %p) ; error[intrinsic-argument]: llvm.stackprotector: argument 1 is %p, but must be an `alloca`
  ret void
}

define void @f(ptr %p) {
  call void @llvm.va_start(ptr %p) ; error[intrinsic-context]: llvm.va_start: the caller must be variadic
  ret void
}

define void @f(ptr %p) {
  %x = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr %p) ; error[intrinsic-argument]: llvm.coro.id: argument 3 is %p, but must be null, or a constant global that holds a structure or an array
  ret void
}

define void @f(ptr %p) {
  call void (...) @llvm.localescape(ptr %p) ; error[intrinsic-argument]: llvm.localescape: argument 0 is %p, but must be an `alloca` of fixed size in the entry block
  ret void
}
declare void @llvm.localescape(...)

define void @f(ptr %p) {
  %x = call ptr @llvm.localrecover(ptr @f, ptr %p, i32 0) ; error[intrinsic-argument]: llvm.localrecover: argument 2 is `i32 0`, but must be below 0, the number of values that the function lets escape
  ret void
}

define void @f() {
  %a = alloca i8
  call void (...) @llvm.localescape(ptr %a)
  %x = call ptr @llvm.localrecover(ptr @f, ptr %a, i32 0)
  ret void
}
declare void @llvm.localescape(...)

define void @f() {
  call void (...) @llvm.localescape()
  call void (...) @llvm.localescape() ; error[intrinsic-context]: llvm.localescape: a function can call it only once
  ret void
}
declare void @llvm.localescape(...)

define void @f() {
  call void (i1, ...) @llvm.experimental.guard(i1 true) ; error[bundle]: llvm.experimental.guard: the call needs a "deopt" bundle
  ret void
}
declare void @llvm.experimental.guard(i1, ...)

define i8 @f() {
  %x = call i8 (...) @llvm.experimental.deoptimize.i8() [ "deopt"() ] ; error[intrinsic-context]: llvm.experimental.deoptimize: the next instruction must be a `ret` of its result
  ret i8 0
}
declare i8 @llvm.experimental.deoptimize.i8(...)

define void @f() {
  %r = callbr i8 asm "", "=r,!i"() to label %a [label %b]
b:
  %x = call i8 @llvm.callbr.landingpad(i8 %r)
  br label %a
a:
  ret void
}

define void @f() {
  %r = callbr i8 asm "", "=r,!i"() to label %a [label %b]
b:
  ret void
a:
  %x = call i8 @llvm.callbr.landingpad(i8 %r) ; error[intrinsic-context]: llvm.callbr.landingpad: its block must be an indirect destination of its `callbr`, and have no other predecessor
  ret void
}

define void @f() {
  %x = call i32 @llvm.get.dynamic.area.offset() ; error[intrinsic-type]: llvm.get.dynamic.area.offset: the result must be `i64`, as wide as a stack address, but the call has type `i32 ()`
  ret void
}

define void @f() {
  %x = call i32 @llvm.eh.exceptioncode(token none) ; error[intrinsic-argument]: llvm.eh.exceptioncode: argument 0 is `token none`, but must be a `catchpad`
  ret void
}

define void @f() {
  call void @llvm.reloc.none(metadata !{}) ; error[intrinsic-argument]: llvm.reloc.none: argument 0 is a list, but must be a metadata string
  ret void
}

define void @f() {
  call void @llvm.experimental.noalias.scope.decl(metadata !{}) ; error[intrinsic-argument]: llvm.experimental.noalias.scope.decl: argument 0 is a list, but must be a list of one scope
  ret void
}

define void @f() {
  call void @llvm.nvvm.setmaxnreg.inc.sync.aligned.u32(i32 30) ; error[intrinsic-argument]: llvm.nvvm.setmaxnreg.inc.sync.aligned.u32: argument 0 is `i32 30`, but must be a multiple of 8
  ret void
}

define void @f() {
  call void @llvm.x86.tilestored64.internal(i16 1, i16 1, ptr null, i64 0, x86_amx undef) ; error[intrinsic-argument]: llvm.x86.tilestored64.internal: argument 4 is `x86_amx undef`, but must be a computed `x86_amx` value, not a constant
  ret void
}

define void @f() {
  %x = call i24 @llvm.bswap(i24 1) ; error[intrinsic-type]: llvm.bswap: it needs an even number of bytes, but the call has type `i24 (i24)`
  ret void
}

define void @f() {
  %x = call i1 @llvm.is.fpclass(float 0.0, i32 1024) ; error[intrinsic-argument]: llvm.is.fpclass: argument 1 is `i32 1024`, but must be from 0 to 1023
  ret void
}

define void @f() {
  %x = call i1 @llvm.scmp(i8 1, i8 2) ; error[intrinsic-type]: llvm.scmp: the result needs two bits to hold -1, 0 and 1, but the call has type `i1 (i8, i8)`
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.ucmp(i8 1, i8 2) ; error[intrinsic-type]: llvm.ucmp: argument 0 and the result must have the same number of lanes, but the call has type `<2 x i8> (i8, i8)`
  ret void
}

define void @f() {
  %x = call i8 @llvm.smul.fix(i8 1, i8 1, i32 8) ; error[intrinsic-argument]: llvm.smul.fix: argument 2 is `i32 8`, but must be from 0 to 7
  ret void
}

define void @f() {
  %x = call i8 @llvm.umul.fix(i8 1, i8 1, i32 8)
  ret void
}

define void @f() {
  %x = call i64 @llvm.lround(<2 x float> poison) ; error[intrinsic-type]: llvm.lround: argument 0 and the result must have the same number of lanes, but the call has type `i64 (<2 x float>)`
  ret void
}

define void @f() {
  %x = call half @llvm.fptrunc.round(float 0.0, metadata !"round.dynamic") ; error[intrinsic-argument]: llvm.fptrunc.round: argument 1 is the string "round.dynamic", but must be one of ["round.tonearest", "round.tonearestaway", "round.downward", "round.upward", "round.towardzero"]
  ret void
}

define void @f() {
  %x = call float @llvm.experimental.constrained.fadd(float 0.0, float 0.0, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ret void
}

define void @f() {
  %x = call float @llvm.experimental.constrained.fadd(float 0.0, float 0.0, metadata !"fpexcept.strict", metadata !"fpexcept.strict") ; error[intrinsic-argument]: llvm.experimental.constrained.fadd: argument 2 is the string "fpexcept.strict", but must be one of ["round.tonearest", "round.tonearestaway", "round.downward", "round.upward", "round.towardzero", "round.dynamic"]
  ret void
}

define void @f() {
  %x = call float @llvm.experimental.constrained.ceil(float 0.0, metadata !"round.dynamic") ; error[intrinsic-argument]: llvm.experimental.constrained.ceil: argument 1 is the string "round.dynamic", but must be one of ["fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict"]
  ret void
}

define void @f() {
  %x = call i1 @llvm.experimental.constrained.fcmp(float 0.0, float 0.0, metadata !"true", metadata !"fpexcept.strict") ; error[intrinsic-argument]: llvm.experimental.constrained.fcmp: argument 2 is the string "true", but must be one of ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"]
  ret void
}

define void @f() {
  %x = call float @llvm.experimental.constrained.fpext(double 0.0, metadata !"fpexcept.strict") ; error[intrinsic-type]: llvm.experimental.constrained.fpext: it converts between the types that `fpext` does, but the call has type `float (double, metadata)`
  ret void
}

define void @f() {
  %x = call <2 x i64> @llvm.experimental.constrained.lround(<2 x float> poison, metadata !"fpexcept.strict") ; error[intrinsic-type]: llvm.experimental.constrained.lround: it does not work on vectors, but the call has type `<2 x i64> (<2 x float>, metadata)`
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.experimental.constrained.fptosi(float 0.0, metadata !"fpexcept.strict") ; error[intrinsic-type]: llvm.experimental.constrained.fptosi: it converts between the types that `fptosi` does, but the call has type `<2 x i8> (float, metadata)`
  ret void
}

define void @f() {
  %x = call <2 x i16> @llvm.vp.trunc(<2 x i8> poison, <2 x i1> poison, i32 2) ; error[intrinsic-type]: llvm.vp.trunc: it converts between the types that `trunc` does, but the call has type `<2 x i16> (<2 x i8>, <2 x i1>, i32)`
  ret void
}

define void @f() {
  %x = call <2 x i16> @llvm.vp.zext(<2 x i8> poison, <2 x i1> poison, i32 2)
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.vp.lrint(<2 x i8> poison, <2 x i1> poison, i32 2)
  ret void
}

define void @f() {
  %x = call <2 x i1> @llvm.vp.icmp(<2 x i8> poison, <2 x i8> poison, metadata !"oeq", <2 x i1> poison, i32 2) ; error[intrinsic-argument]: llvm.vp.icmp: argument 2 is the string "oeq", but must be one of ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"]
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.experimental.vp.splice(<2 x i8> poison, <2 x i8> poison, i32 2, <2 x i1> poison, i32 2, i32 2) ; error[intrinsic-argument]: llvm.experimental.vp.splice: argument 2 is `i32 2`, but must be from -2 to 1
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.vector.splice.left(<2 x i8> poison, <2 x i8> poison, i32 2) ; error[intrinsic-argument]: llvm.vector.splice.left: argument 2 is `i32 2`, but must be from 0 to 1
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.vector.splice.right(<2 x i8> poison, <2 x i8> poison, i32 2)
  ret void
}

define void @f() {
  %x = call <2 x i4> @llvm.stepvector() ; error[intrinsic-type]: llvm.stepvector: the elements must be integers of at least 8 bits, but the call has type `<2 x i4> ()`
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.get.active.lane.mask(i8 0, i8 1) ; error[intrinsic-type]: llvm.get.active.lane.mask: the result must be a vector of `i1`, but the call has type `<2 x i8> (i8, i8)`
  ret void
}

define void @f() {
  %x = call i32 @llvm.experimental.get.vector.length(i8 1, i32 0, i1 true) ; error[intrinsic-argument]: llvm.experimental.get.vector.length: argument 1 is `i32 0`, but must be positive
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.vector.extract(<4 x i8> poison, i64 1) ; error[intrinsic-argument]: llvm.vector.extract: argument 1 is `i64 1`, but must be a multiple of the subvector's length, 2
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.vector.extract(<4 x i8> poison, i64 4) ; error[intrinsic-argument]: llvm.vector.extract: argument 1 is `i64 4`, but must be low enough for 2 lanes to fit within 4
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.vector.extract(<vscale x 4 x i8> poison, i64 4)
  ret void
}

define void @f() {
  %x = call <vscale x 2 x i8> @llvm.vector.extract(<2 x i8> poison, i64 4)
  ret void
}

define void @f() {
  %x = call <4 x i8> @llvm.vector.insert(<4 x i8> poison, <2 x i16> poison, i64 0) ; error[intrinsic-type]: llvm.vector.insert: both vectors must have one element type, but the call has type `<4 x i8> (<4 x i8>, <2 x i16>, i64)`
  ret void
}

define void @f() {
  %x = call <2 x i8> @llvm.vector.partial.reduce.add(<2 x i8> poison, <3 x i8> poison) ; error[intrinsic-type]: llvm.vector.partial.reduce.add: the input's length must be a multiple of the accumulator's, but the call has type `<2 x i8> (<2 x i8>, <3 x i8>)`
  ret void
}

define void @f() {
  %x = call <2 x i1> @llvm.experimental.vector.match(<2 x i8> poison, <2 x i16> poison, <2 x i1> poison) ; error[intrinsic-type]: llvm.experimental.vector.match: both vectors must hold the same integers, but the call has type `<2 x i1> (<2 x i8>, <2 x i16>, <2 x i1>)`
  ret void
}

define void @f() {
  %x = call <6 x i8> @llvm.matrix.multiply(<2 x i8> poison, <3 x i8> poison, i32 2, i32 1, i32 3)
  ret void
}

define void @f() {
  %x = call <6 x i8> @llvm.matrix.multiply(<3 x i8> poison, <2 x i8> poison, i32 2, i32 1, i32 3) ; error[intrinsic-type]: llvm.matrix.multiply: a 2 by 1 matrix needs 2 lanes, but the call has type `<6 x i8> (<3 x i8>, <2 x i8>, i32, i32, i32)`
  ret void
}

define void @f() {
  %x = call <4 x i8> @llvm.matrix.transpose(<4 x i8> poison, i32 2, i32 3) ; error[intrinsic-type]: llvm.matrix.transpose: a 2 by 3 matrix needs 6 lanes, but the call has type `<4 x i8> (<4 x i8>, i32, i32)`
  ret void
}

define void @f() {
  %x = call <4 x i8> @llvm.matrix.column.major.load(ptr null, i64 1, i1 false, i32 2, i32 2) ; error[intrinsic-argument]: llvm.matrix.column.major.load: argument 1 is `i64 1`, but must be at least the number of rows, 2
  ret void
}

define void @f() {
  call void @llvm.matrix.column.major.store(<4 x i8> poison, ptr null, i128 2, i1 false, i32 2, i32 2) ; error[intrinsic-type]: llvm.matrix.column.major.store: the stride can have at most 64 bits, but the call has type `void (<4 x i8>, ptr, i128, i1, i32, i32)`
  ret void
}

define void @f() vscale_range(2, 4) {
  %x = call <vscale x 2 x i8> @llvm.vector.splice.left(<vscale x 2 x i8> poison, <vscale x 2 x i8> poison, i32 3)
  ret void
}

define void @f(i128 %s) {
  call void @llvm.matrix.column.major.store(<4 x i8> poison, ptr null, i128 %s, i1 false, i32 2, i32 2)
  ret void
}

define void @f() {
  %x = call float @llvm.experimental.constrained.trunc(float 0.0, metadata !"fpexcept.strict")
  ret void
}

define void @f() {
  %x = call float @llvm.vector.reduce.umax(<2 x float> poison) ; error[intrinsic-type]: llvm.vector.reduce.umax: it works on integers, but the call has type `float (<2 x float>)`
  ret void
}

define void @f() {
  %x = call i8 @llvm.vector.reduce.fadd(i8 0, <2 x i8> poison) ; error[intrinsic-type]: llvm.vector.reduce.fadd: it works on floating-point numbers, but the call has type `i8 (i8, <2 x i8>)`
  ret void
}

define void @f() {
  %x = call i8 @llvm.vector.reduce.fmaximum(<2 x i8> poison)
  ret void
}

define void @f() {
  %x = call <4 x i1> @llvm.arm.mve.vctp64(i32 1)
  ret void
}
declare <4 x i1> @llvm.arm.mve.vctp64(i32)

define void @f() {
  %x = call <8 x i1> @llvm.arm.mve.vctp32(i32 1) ; error[intrinsic-signature]: @llvm.arm.mve.vctp32 is declared wrongly: the result has a wrong type; found `<8 x i1> (i32)`, expected <4 x i1> (i32)
  ret void
}
declare <8 x i1> @llvm.arm.mve.vctp32(i32)

define void @f() {
  call void @llvm.unknown(metadata !DIBasicType(tag: DW_TAG_member))
  ret void
}
declare void @llvm.unknown(metadata)
