; Neighbouring work-items exchange values three times, by DPP.

define amdgpu_kernel void @neighbour(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %square = mul i32 %id, %id
  %theirs = call i32 @llvm.amdgcn.update.dpp(i32 poison, i32 %square, i32 177, i32 15, i32 15, i1 true)
  %cube = mul i32 %theirs, %id
  %back = call i32 @llvm.amdgcn.update.dpp(i32 poison, i32 %cube, i32 177, i32 15, i32 15, i1 true)
  %sum = xor i32 %back, %theirs
  %again = call i32 @llvm.amdgcn.update.dpp(i32 poison, i32 %sum, i32 177, i32 15, i32 15, i1 true)
  store i32 %again, ptr addrspace(1) %out
  ret void
}
