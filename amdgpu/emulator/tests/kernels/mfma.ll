; D = A * B for 16x16 matrices in one wave of CDNA. A is stored by rows and B by columns.
; The factors change places, so that each lane gets four neighbours in a row of D.

define amdgpu_kernel void @product(ptr addrspace(1) inreg %a, ptr addrspace(1) inreg %b, ptr addrspace(1) %d) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %line = and i32 %lane, 15
  %quarter = lshr i32 %lane, 4
  %a.at = getelementptr [4 x <4 x half>], ptr addrspace(1) %a, i32 %line, i32 %quarter
  %b.at = getelementptr [4 x <4 x half>], ptr addrspace(1) %b, i32 %line, i32 %quarter
  %row = load <4 x half>, ptr addrspace(1) %a.at
  %column = load <4 x half>, ptr addrspace(1) %b.at
  %sums = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %column, <4 x half> %row, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %at = getelementptr [4 x <4 x float>], ptr addrspace(1) %d, i32 %line, i32 %quarter
  store <4 x float> %sums, ptr addrspace(1) %at
  ret void
}
