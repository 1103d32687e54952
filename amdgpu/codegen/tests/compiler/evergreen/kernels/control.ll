; Branches and loops on which lanes part.

define amdgpu_kernel void @collatz(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.r600.read.tidig.x()
  %start = add i32 %id, 2
  br label %loop
loop:
  %n = phi i32 [ %start, %entry ], [ %next, %join ]
  %steps = phi i32 [ 0, %entry ], [ %more, %join ]
  %bit = and i32 %n, 1
  %is_odd = icmp ne i32 %bit, 0
  br i1 %is_odd, label %odd, label %even
odd:
  %triple = mul i32 %n, 3
  %up = add i32 %triple, 1
  br label %join
even:
  %down = lshr i32 %n, 1
  br label %join
join:
  %next = phi i32 [ %up, %odd ], [ %down, %even ]
  %more = add i32 %steps, 1
  %is_done = icmp eq i32 %next, 1
  br i1 %is_done, label %done, label %loop
done:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %more, ptr addrspace(1) %to
  ret void
}

; The inner loop leaves one loop or both, and its phis swap.
define amdgpu_kernel void @search(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.r600.read.tidig.x()
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %again ]
  br label %inner
inner:
  %a = phi i32 [ %i, %outer ], [ %b, %step ]
  %b = phi i32 [ 3, %outer ], [ %a, %step ]
  %j = phi i32 [ 0, %outer ], [ %j.next, %step ]
  %product = mul i32 %a, %j
  %is_found = icmp eq i32 %product, %id
  br i1 %is_found, label %done, label %step
step:
  %j.next = add i32 %j, 1
  %goes_on = icmp ult i32 %j.next, 6
  br i1 %goes_on, label %inner, label %again
again:
  %i.next = add i32 %i, 1
  %repeats = icmp ult i32 %i.next, 9
  br i1 %repeats, label %outer, label %done
done:
  %result = phi i32 [ %b, %inner ], [ -1, %again ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @cases(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.r600.read.tidig.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %kind = urem i32 %id, 5
  switch i32 %kind, label %last [ i32 0, label %first  i32 2, label %second  i32 3, label %done ]
first:
  store volatile i32 100, ptr addrspace(1) %to
  br label %second
second:
  %value = phi i32 [ 11, %entry ], [ 22, %first ]
  store volatile i32 %value, ptr addrspace(1) %to
  br label %done
last:
  store volatile i32 %id, ptr addrspace(1) %to
  br label %done
done:
  ret void
}
