; Constants of each width, packed and 16-bit arithmetic, a loop, an atomic, a table and a call.

@table = internal addrspace(4) constant [4 x i32] [i32 1, i32 70, i32 -17, i32 65536]

declare double @elsewhere(double)

define amdgpu_kernel void @arithmetic(ptr addrspace(1) %out, ptr addrspace(3) %shared, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %entry.at = getelementptr i32, ptr addrspace(4) @table, i32 %id
  %start = load i32, ptr addrspace(4) %entry.at
  br label %loop

loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %halves = phi <2 x half> [ <half 1.0, half 3.0>, %entry ], [ %scaled, %loop ]
  %scaled = fmul <2 x half> %halves, <half 0.5, half -7.0>
  %next = atomicrmw add ptr addrspace(3) %shared, i32 %i syncscope("workgroup") acq_rel
  %done = icmp sgt i32 %next, %count
  br i1 %done, label %exit, label %loop

exit:
  %high = extractelement <2 x half> %scaled, i32 1
  %wide = fpext half %high to double
  %sum = fadd double %wide, 3.0
  %result = call double @elsewhere(double %sum)
  %swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %next, i32 32795)
  %at = getelementptr double, ptr addrspace(1) %out, i32 %swizzled
  store volatile double %result, ptr addrspace(1) %at
  ret void
}
