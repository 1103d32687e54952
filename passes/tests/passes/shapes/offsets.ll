; passes: separate-const-offset-from-gep

; has getelementptr i8
; has i64 4
define void @even_index(ptr %p, i32 %id) {
entry:
  %first = shl i32 %id, 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %odd = add i32 %i, 1
  %index = add i32 %first, %odd
  %q = getelementptr i32, ptr %p, i32 %index
  store i32 0, ptr %q
  %next = add i32 %i, 2
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  ret void
}

; lacks getelementptr i8
define void @index_that_may_carry(ptr %p, i32 %id) {
entry:
  %first = shl i32 %id, 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %odd = add i32 %i, 1
  %index = add i32 %first, %odd
  %q = getelementptr i32, ptr %p, i32 %index
  store i32 0, ptr %q
  %next = add i32 %i, 3
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  ret void
}
