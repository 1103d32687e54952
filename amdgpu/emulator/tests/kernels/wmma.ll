; D = A * B for 16x16 matrices in one wave32 of gfx11. A is stored by rows and B by columns.

define amdgpu_kernel void @product(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %d) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %line = and i32 %lane, 15
  %a.at = getelementptr <16 x half>, ptr addrspace(1) %a, i32 %line
  %b.at = getelementptr <16 x half>, ptr addrspace(1) %b, i32 %line
  %row = load <16 x half>, ptr addrspace(1) %a.at
  %column = load <16 x half>, ptr addrspace(1) %b.at
  %sums = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %row, <16 x half> %column, <8 x float> zeroinitializer)
  br label %store

store:
  %element = phi i32 [ 0, %0 ], [ %next, %store ]
  %sum = extractelement <8 x float> %sums, i32 %element
  %at = getelementptr [32 x float], ptr addrspace(1) %d, i32 %element, i32 %lane
  store float %sum, ptr addrspace(1) %at
  %next = add i32 %element, 1
  %done = icmp eq i32 %next, 8
  br i1 %done, label %exit, label %store

exit:
  ret void
}
