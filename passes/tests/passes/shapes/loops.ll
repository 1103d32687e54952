; passes: loop-unroll,licm

declare i32 @may_hoist(i32) speculatable nounwind willreturn memory(none)
declare i32 @crosses_lanes(i32) convergent speculatable nounwind willreturn memory(none)
declare i32 @may_trap(i32) nounwind memory(none)

; before call i32 @may_hoist(i32 %x) | loop:
; before %fixed = load | loop:
; before body: | @crosses_lanes
; before body: | @may_trap
; before body: | udiv
; before loop: | %changing = load
; before body: | %guarded = load
define void @hoists(ptr noalias %in, ptr %out, i32 %x, i1 %c) {
entry:
  br label %loop
loop:
  %fixed = load i32, ptr %in
  %changing = load i32, ptr %out
  br i1 %c, label %body, label %exit
body:
  %guarded = load i64, ptr %in
  %a = call noundef i32 @may_hoist(i32 %x)
  %b = call i32 @crosses_lanes(i32 %x)
  %d = call i32 @may_trap(i32 %x)
  %e = udiv i32 1, %x
  store i32 %a, ptr %out
  br label %loop
exit:
  ret void
}

; 3 times store
; lacks br i1
define void @unrolls(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [4, %entry], [%next, %loop]
  store i32 %i, ptr %p
  %next = lshr i32 %i, 1
  %done = icmp eq i32 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; has br i1
define void @asks_to_stay() {
entry:
  br label %loop
loop:
  %i = phi i1 [false, %entry], [true, %loop]
  br i1 %i, label %exit, label %loop, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
