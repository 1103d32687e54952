; shared
declare void @g()
declare ptr @make()
declare i32 @one(i32)

define void @f() {
  call void @one(i64 1)
  call void @g() [ "other"(i8 1), "other"(), "deopt"() ]
  ret void
}

define void @f() {
  call amdgpu_kernel void @g() ; error[call-convention]: a call cannot use `amdgpu_kernel`: such a function is entered only by the hardware
  ret void
}

define void @f() {
  call amdgpu_cs_chain void @g() ; error[call-convention]: a call cannot use `amdgpu_cs_chain`: such a function is entered only through `llvm.amdgcn.cs.chain`
  ret void
}

define void @f(ptr %p) {
  call void %p(token none) ; error[function-type]: argument 0 has type `token`, which only an intrinsic can take
  ret void
}

define void @f(ptr %p) {
  %t = call token %p() ; error[function-type]: an indirect call cannot return `token`
  ret void
}

define void @f(ptr %p) {
  call void %p(<2147483649 x i16> poison) ; error[function-type]: argument 0 has type `<2147483649 x i16>`, which needs an alignment above 2^32
  ret void
}

define void @f(ptr %p) {
  call void %p(<2147483648 x i16> poison)
  ret void
}

define void @f(ptr %p) {
  %a = alloca i8
  call void %p(ptr inalloca(i8) %a) ; error[call-inalloca]: the `inalloca` argument comes from %a, which is not an `alloca inalloca`
  ret void
}

define void @f() {
  call void @g() [ "deopt"(), "deopt"() ] ; error[bundle]: a call can have only one "deopt" bundle
  ret void
}

define void @f() {
  call void @g() [ "funclet"(token none) ] ; error[bundle]: a "funclet" bundle must hold one `catchpad` or `cleanuppad`
  ret void
}

define void @f(ptr %p) {
  call void %p() [ "kcfi"(i64 1) ] ; error[bundle]: a "kcfi" bundle must hold one `i32` constant
  ret void
}

define void @f(ptr %p, i64 %d) {
  call void %p() [ "ptrauth"(i32 1, i64 %d), "kcfi"(i32 1), "cfguardtarget"(ptr %p) ]
  ret void
}

define void @f() {
  call void @g() [ "ptrauth"(i32 1, i64 2) ] ; error[bundle]: a direct call has no pointer to authenticate, so it cannot have a "ptrauth" bundle
  ret void
}

define void @f(ptr %p) {
  call void %p() [ "ptrauth"(i32 1, i32 2) ] ; error[bundle]: a "ptrauth" bundle must hold an `i32` constant and an `i64`
  ret void
}

define void @f() {
  %x = call ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  ret void
}
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)

define void @f() {
  %x = call ptr @make() [ "clang.arc.attachedcall"(ptr @g) ] ; error[bundle]: a "clang.arc.attachedcall" bundle must hold one Objective-C function that retains or claims a result
  ret void
}

define i32 @f(i32 %x) {
  %r = musttail call i32 @one(i32 %x)
  ret i32 %r
}

define i32 @f(i32 %x) {
  %r = musttail call i32 @one(i32 %x) ; error[call-musttail]: the `ret` after a `musttail` call must return its result
  ret i32 %x
}

define i32 @f(i32 %x) {
  %r = musttail call i32 @one(i32 %x) ; error[call-musttail]: a `musttail` call must be followed by `ret`, with at most a `bitcast` of its result between
  %s = add i32 %r, 1
  ret i32 %s
}

define i32 @f() {
  %r = musttail call i32 @one(i32 0) ; error[call-musttail]: with `musttail`, the parameters must be the same; the call has type `i32 (i32)`, and the caller has type `i32 ()`
  ret i32 %r
}

define fastcc i32 @f(i32 %x) {
  %r = musttail call i32 @one(i32 %x) ; error[call-musttail]: the `musttail` call uses `ccc`, but the caller has `fastcc`
  ret i32 %r
}

define i32 @f(i32 inreg %x) {
  %r = musttail call i32 @one(i32 %x) ; error[call-musttail]: parameter 0 has `inreg` in the caller, but no `inreg` in the `musttail` call
  ret i32 %r
}

define void @f(ptr byval(i8) align 4 %p) {
  musttail call void %p(ptr byval(i8) align 8 %p) ; error[call-musttail]: parameter 0 has `align 4` in the caller, but `align 8` in the `musttail` call
  ret void
}

define tailcc void @f(ptr %p) {
  musttail call tailcc void %p(i8 1, i8 2)
  ret void
}

define tailcc void @f(ptr %p) {
  musttail call tailcc void %p(i8 inreg 1) ; error[call-musttail]: `inreg` is on parameter 0 of the call, which rules out `musttail` with `tailcc`
  ret void
}

define void @f() {
  musttail call void asm "", ""() ; error[call-musttail]: inline assembly cannot be a `musttail` call
  ret void
}

define void @f(ptr %p) {
  %r = call { i8, i8 } asm "", "=&r,=r|m,=*m,0,%^Yz,~{memory}"(ptr elementtype(i8) %p, i8 1, i8 2)
  ret void
}

define void @f() {
  call void asm "", "r"() ; error[inline-asm]: the constraints take 1 arguments, but the call passes 0
  ret void
}

define void @f() {
  call void asm "", "=r"()
  ret void
}

define void @f() {
  %r = call i8 asm "", "r,=r"(i8 0) ; error[inline-asm]: the constraints must be outputs, then inputs and labels, then clobbers
  ret void
}

define void @f() {
  call void asm "", "~{a},r"(i8 0) ; error[inline-asm]: the constraints must be outputs, then inputs and labels, then clobbers
  ret void
}

define void @f() {
  call void asm "", "{open"(i8 0) ; error[inline-asm]: constraint 0, "{open", is malformed
  ret void
}

define void @f() {
  call void asm "", "r,"(i8 0) ; error[inline-asm]: constraint 1, "", is malformed
  ret void
}

define void @f() {
  call void asm "", "&r"(i8 0) ; error[inline-asm]: constraint 0, "&r", is malformed
  ret void
}

define void @f() {
  %r = call i8 asm "", "=r,0,0"(i8 0, i8 0) ; error[inline-asm]: constraint 2, "0", is malformed
  ret void
}

define void @f(ptr %p) {
  call void asm "", "*m"(ptr %p) ; error[inline-asm]: argument 0 has an indirect constraint, so it must be a pointer with `elementtype`
  ret void
}

define void @f(ptr %p) {
  call void asm "", "r"(ptr elementtype(i8) %p) ; error[inline-asm]: argument 0 has `elementtype`, but its constraint is not indirect
  ret void
}

define void @f() {
  call void asm "", "!i"() ; error[inline-asm]: the constraints name 1 labels, but the call has 0 indirect destinations
  ret void
}

define void @f() {
  callbr void asm "", "!i"() to label %a [label %a]
a:
  ret void
}

define void @f() {
  callbr void asm "", ""() to label %a [label %a] ; error[inline-asm]: the constraints name 0 labels, but the call has 1 indirect destinations
a:
  ret void
}

define void @f() {
  callbr void asm unwind "", ""() to label %a [] ; error[callbr]: the assembly of a `callbr` cannot `unwind`
a:
  ret void
}

define void @f() {
  callbr void @g() to label %a [] ; error[callbr]: `callbr` can only call inline assembly or `llvm.amdgcn.kill`
a:
  ret void
}

; shared
declare void @llvm.amdgcn.kill(i1)

define void @f(i1 %c) {
  callbr void @llvm.amdgcn.kill(i1 %c) to label %a [label %dead]
dead:
  unreachable
a:
  ret void
}

define void @f(i1 %c) {
  callbr void @llvm.amdgcn.kill(i1 %c) to label %a [label %a] ; error[callbr]: a `callbr` of `llvm.amdgcn.kill` needs one indirect destination, which starts with `unreachable`
a:
  ret void
}

; shared
declare token @llvm.call.preallocated.setup(i32)
declare ptr @llvm.call.preallocated.arg(token, i32)
declare void @g(ptr preallocated(i8))

define void @f() {
  %t = call token @llvm.call.preallocated.setup(i32 1)
  %a = call ptr @llvm.call.preallocated.arg(token %t, i32 0) preallocated(i8)
  call void @g(ptr preallocated(i8) %a) [ "preallocated"(token %t) ]
  ret void
}

define void @f() {
  %t = call token @llvm.call.preallocated.setup(i32 1) ; error[call-preallocated]: llvm.call.preallocated.setup: it makes room for 1 arguments, so each index must be a constant below that
  %a = call ptr @llvm.call.preallocated.arg(token %t, i32 1) preallocated(i8)
  ret void
}

define void @f() {
  %t = call token @llvm.call.preallocated.setup(i32 1)
  %a = call ptr @llvm.call.preallocated.arg(token %t, i32 0) ; error[call-preallocated]: llvm.call.preallocated.arg: the call needs the attribute `preallocated(<type>)`
  ret void
}

define void @f(ptr %a) {
  %t = call token @llvm.call.preallocated.setup(i32 2) ; error[call-preallocated]: llvm.call.preallocated.setup: it makes room for 2 arguments, but its call has 1 that are `preallocated`
  call void @g(ptr preallocated(i8) %a) [ "preallocated"(token %t) ]
  ret void
}

define void @f(ptr %a) {
  call void @g(ptr preallocated(i8) %a) ; error[call-preallocated]: argument 0 is `preallocated`, so the call needs a "preallocated" bundle or `musttail`, and not both
  ret void
}
