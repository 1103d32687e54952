; passes: function-attrs

; has mustprogress nofree norecurse nosync nounwind willreturn memory(none)
; has ptr readnone returned captures(ret: address, provenance) %p
define ptr @touches_nothing(ptr %p) argmemonly {
  ret ptr %p
}

; has memory(argmem: readwrite)
; has ptr writeonly captures(none) %to, ptr readonly captures(none) %from
define void @copies(ptr %to, ptr writable %from) {
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  ret void
}

; has willreturn memory(argmem: read)
; has ptr readonly captures(none) %p
define void @through_a_call(ptr %p) {
  %own = alloca i32
  call void @copies(ptr %own, ptr %p)
  ret void
}

@slot = global ptr null

; has (ptr %p)
; has memory(write, argmem: none, inaccessiblemem: none
define void @captures(ptr %p) {
  store ptr %p, ptr @slot
  ret void
}

; has nounwind memory(none)
; lacks norecurse
; lacks willreturn
define void @ping() {
  call void @pong()
  ret void
}

define void @pong() {
  call void @ping()
  ret void
}

; lacks Function Attrs
define weak void @replaceable() {
  ret void
}

; lacks nosync
; lacks willreturn
; lacks readonly
define i32 @volatile(ptr %p) {
  %v = load volatile i32, ptr %p
  ret i32 %v
}

; lacks Function Attrs
define void @calls_unknown(ptr %f) {
  call void %f()
  ret void
}
