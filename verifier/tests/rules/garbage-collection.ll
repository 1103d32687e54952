define void @f() gc "statepoint-example" {
  %a = alloca ptr
  call void @llvm.gcroot(ptr %a, ptr null)
  ret void
}

define void @f() {
  %a = alloca ptr
  call void @llvm.gcroot(ptr %a, ptr null) ; error[intrinsic-context]: llvm.gcroot: the caller must name a collector with `gc`
  ret void
}

define void @f() gc "statepoint-example" {
  %a = alloca i32
  call void @llvm.gcroot(ptr %a, ptr null) ; error[intrinsic-argument]: llvm.gcroot: argument 1 is `ptr null`, but must be other than null, since the root is not a pointer
  ret void
}

declare ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p0(ptr) ; error[intrinsic-type]: this intrinsic must take one argument of its result's type, but has type `ptr addrspace(1) (ptr)`

; shared
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare i8 @g(i32)

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i32 7, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr null) ]
  %r = call i8 @llvm.experimental.gc.result(token %t)
  %q = call ptr addrspace(1) @llvm.experimental.gc.relocate(token %t, i32 0, i32 0)
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr @g, i32 1, i32 0, i32 7, i32 0, i32 0) ; error[statepoint]: llvm.experimental.gc.statepoint: its target needs `elementtype` with a function type
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 0, i32 0, i32 0, i32 0) ; error[statepoint]: llvm.experimental.gc.statepoint: it passes on 0 arguments, but the target takes 1
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 4, i32 7, i32 0, i32 0) ; error[intrinsic-argument]: llvm.experimental.gc.statepoint: argument 4 is `i32 4`, but must be from 0 to 3
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i8 7, i32 0, i32 0) ; error[statepoint]: llvm.experimental.gc.statepoint: argument 5 has type `i8`, but the target takes `i32`
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i32 7, i32 0, i32 1, i32 5) ; error[statepoint]: llvm.experimental.gc.statepoint: the target's 1 arguments must be followed by exactly two zeros
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i32 7, i32 0, i32 0) memory(read) ; error[statepoint]: llvm.experimental.gc.statepoint: a collection may move any object, so `memory(...)` cannot limit the call to reading or to its arguments
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i32 7, i32 0, i32 0) ; error[statepoint]: llvm.experimental.gc.statepoint: its token can only be used by `gc.result` and `gc.relocate`, not by this `call`
  call i8 @g(i32 0) [ "other"(token %t) ]
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i32 7, i32 0, i32 0)
  %r = call i16 @llvm.experimental.gc.result(token %t) ; error[intrinsic-type]: llvm.experimental.gc.result: it must return what the statepoint's target returns, but the call has type `i16 (token)`
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %r = call i8 @llvm.experimental.gc.result(token none) ; error[statepoint]: llvm.experimental.gc.result: its token must come from a statepoint
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i32 7, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr null) ]
  %q = call ptr addrspace(1) @llvm.experimental.gc.relocate(token %t, i32 0, i32 2) ; error[intrinsic-argument]: llvm.experimental.gc.relocate: argument 2 is `i32 2`, but must be below 2, the number of live values
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i32 7, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr null) ]
  %q = call ptr addrspace(2) @llvm.experimental.gc.relocate(token %t, i32 0, i32 0) ; error[intrinsic-type]: llvm.experimental.gc.relocate: it must keep the type of the live value, `ptr addrspace(1)`, but the call has type `ptr addrspace(2) (token, i32, i32)`
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i32 7, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr null) ]
  %q = call ptr @llvm.experimental.gc.relocate(token %t, i32 1, i32 1) ; error[intrinsic-type]: llvm.experimental.gc.relocate: this collector manages only address space 1, but the call has type `ptr (token, i32, i32)`
  ret void
}

define void @f(ptr addrspace(1) %p) gc "statepoint-example" personality ptr @g {
  %s = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i32)) @g, i32 1, i32 0, i32 7, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr null) ] to label %done unwind label %pad
pad:
  %t = landingpad token cleanup
  %q = call ptr addrspace(1) @llvm.experimental.gc.relocate(token %t, i32 0, i32 0)
  ret void
done:
  ret void
}
