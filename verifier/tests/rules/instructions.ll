define i32 @f(i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = add i32 1, 2
  br label %b
b:
  ret i32 %x ; error[dominance]: %x is defined in %a, but some path reaches %b without passing there
}

define i32 @f() {
  %1 = add i32 %2, 1 ; error[dominance]: %2 is used before it is defined, later in the same block
  %2 = add i32 1, 1
  ret i32 %1
}

define void @f() {
  %x = add i32 %x, 1 ; error[dominance]: %x uses its own result, which only a `phi` can do
  ret void
}

define void @f() {
  ret void
dead:
  %x = add i32 %x, %y
  %y = add i32 %x, 1
  ret void
}

define i32 @f() {
  br label %live
dead:
  %x = add i32 1, 1
  br label %live
live:
  ret i32 %x ; error[dominance]: %x is defined in %dead, but some path reaches %live without passing there
}

define void @f() {
entry:
  br label %entry ; error[entry-block]: this branches to the entry block, which can have no predecessors
}

; shared
declare i32 @g()

define i32 @f() personality ptr @g {
entry:
  %x = invoke i32 @g() to label %loop unwind label %pad
loop:
  %y = phi i32 [ %x, %entry ], [ %x, %loop ]
  br label %loop
pad:
  landingpad i8 cleanup
  ret i32 0
}

define i32 @f() personality ptr @g {
  %x = invoke i32 @g() to label %done unwind label %pad
pad:
  landingpad i8 cleanup
  br label %done
done:
  ret i32 %x ; error[dominance]: %x comes from an `invoke`, and some path gets here without its normal return
}

; shared: nothing

define i8 @f(i8 %v) {
a:
  switch i8 %v, label %b [ i8 1, label %b ]
b:
  %x = phi i8 [ 1, %a ], [ 1, %a ]
  ret i8 %x
}

define i8 @f(i8 %v) {
a:
  switch i8 %v, label %b [ i8 1, label %b ]
b:
  %x = phi i8 [ 1, %a ], [ 2, %a ] ; error[phi]: the `phi` has different values for %a
  ret i8 %x
}

define i8 @f(i8 %v) {
a:
  switch i8 %v, label %b [ i8 1, label %b ]
b:
  %x = phi i8 [ 1, %a ] ; error[phi]: the `phi` needs an entry for each of the 2 edges from %a, but has 1
  ret i8 %x
}

define void @f() {
a:
  br label %b
b:
  %x = phi i8 [ 1, %a ] ; error[phi]: the `phi` has no entry for the predecessor %b
  br label %b
}

define void @f() {
a:
  br label %b
b:
  %x = phi i8 [ 1, %a ], [ 1, %b ] ; error[phi]: the `phi` has an entry for %b, which is not a predecessor
  ret void
}

define void @f() {
a:
  br label %b
b:
  %y = add i8 1, 1
  %x = phi i8 [ 1, %a ] ; error[phi]: a `phi` must come before all other instructions of its block
  ret void
}

define void @f() {
a:
  br label %b
b:
  %x = phi token [ none, %a ] ; error[phi]: a `phi` cannot choose between values of type `token`
  ret void
}

define void @f(i8 %v) {
  switch i8 %v, label %b [ i8 1, label %b i8 1, label %b ] ; error[switch-case]: the case `i8 1` appears twice
b:
  ret void
}

define i32 @f(ptr %p) {
  %x = ptrtoaddr ptr %p to i32 ; error[operand-type]: `ptrtoaddr` of `ptr` gives 64-bit integers, not `i32`
  ret i32 %x
}

define i8 @f(i8 %x) naked {
  ret i8 %x ; error[naked-argument]: %x is used, but a `naked` function has no prologue to receive it
}

%T = type opaque
define void @f(ptr %p) {
  %x = getelementptr %T, ptr %p, i64 1 ; error[operand-type]: `getelementptr` cannot work out offsets in `%T`
  ret void
}

define void @f(ptr %p) {
  %x = getelementptr { <vscale x 1 x i8>, <vscale x 1 x i8> }, ptr %p, i64 1 ; error[operand-type]: `getelementptr` cannot work out offsets in `{ <vscale x 1 x i8>, <vscale x 1 x i8> }`
  ret void
}

define void @f(ptr %p) {
  %x = getelementptr [2 x <vscale x 1 x i8>], ptr %p, i64 1
  ret void
}

define void @f(ptr %p) {
  %x = load { <vscale x 1 x i8>, i8 }, ptr %p, align 1 ; error[operand-type]: `load` needs a type with a size, which `{ <vscale x 1 x i8>, i8 }` is not
  ret void
}

%T = type opaque
define void @f() {
  %x = alloca %T, align 1 ; error[alloca]: `%T` has no size to allocate
  ret void
}

define void @f() {
  %x = alloca target("amdgcn.named.barrier", 0) ; error[alloca]: `target("amdgcn.named.barrier", 0)` holds a target type that cannot be on the stack
  ret void
}

target triple = "amdgcn-amd-amdhsa"
define void @f() {
  %x = alloca i8, addrspace(0) ; error[alloca]: on AMDGPU the stack is in address space 5, not 0
  ret void
}

define void @f(ptr %p) {
  %x = load atomic <2 x i16>, ptr %p acquire, align 4
  %y = atomicrmw fadd ptr %p, <2 x half> zeroinitializer monotonic
  ret void
}

define void @f(ptr %p) {
  %x = load atomic i8, ptr %p release, align 1 ; error[atomic]: a `load` cannot be `release`
  ret void
}

define void @f(ptr %p) {
  store atomic i8 0, ptr %p acq_rel, align 1 ; error[atomic]: a `store` cannot be `acq_rel`
  ret void
}

define void @f(ptr %p) {
  store atomic i24 0, ptr %p monotonic, align 4 ; error[atomic]: an atomic access must be a power of two in bytes, but `i24` has 24 bits
  ret void
}

define void @f(ptr %p) {
  %x = load atomic { i8 }, ptr %p monotonic, align 1 ; error[atomic]: this atomic `load` works on integers, pointers, floating-point numbers or vectors of them, not on `{ i8 }`
  ret void
}

define void @f(ptr %p) {
  fence monotonic ; error[atomic]: a `fence` cannot be `monotonic`
  ret void
}

define void @f(ptr %p) {
  %x = atomicrmw add ptr %p, float 0.0 monotonic ; error[atomic]: this atomic `atomicrmw` works on integers, not on `float`
  ret void
}

define void @f(ptr %p) {
  %x = atomicrmw xchg ptr %p, i8 0 unordered ; error[atomic]: an `atomicrmw` cannot be `unordered`
  ret void
}

define void @f(ptr %p) {
  %x = cmpxchg ptr %p, float 0.0, float 0.0 monotonic monotonic ; error[atomic]: this atomic `cmpxchg` works on integers or pointers, not on `float`
  ret void
}

define void @f(ptr %p) {
  %x = cmpxchg ptr %p, i8 0, i8 0 seq_cst release ; error[atomic]: a `cmpxchg` that fails cannot be `release`
  ret void
}

; shared
declare void @throws(ptr swifterror)
declare void @plain(ptr)

define void @f(ptr swifterror %e) {
  %s = alloca swifterror ptr
  %v = load ptr, ptr %e
  store ptr %v, ptr %s
  call void @throws(ptr %s)
  ret void
}

define void @f(ptr swifterror %e) {
  call void @plain(ptr %e) ; error[swifterror]: %e is `swifterror`, so it can only be loaded from, stored to, or passed as `swifterror`
  ret void
}

define void @f(ptr swifterror %e, ptr %p) {
  store ptr %e, ptr %p ; error[swifterror]: %e is `swifterror`, so it can only be loaded from, stored to, or passed as `swifterror`
  ret void
}

define void @f(ptr %p) {
  call void @throws(ptr %p) ; error[swifterror]: argument 0 is passed as `swifterror`, so it must be a `swifterror` parameter or `alloca`
  ret void
}

define void @f() {
  %s = alloca swifterror ptr, i32 2 ; error[swifterror]: a `swifterror` slot must hold exactly one pointer
  ret void
}
