; The sum of the sizes of 64 numbers, by halving in LDS. The triple names the chip.
target triple = "amdgpu11.00-amd-amdhsa"

@partial = internal unnamed_addr addrspace(3) global [64 x float] undef, align 16

declare float @llvm.fabs.float(float)

define amdgpu_kernel void @main(float* noalias %out, float* noalias %in) {
entry:
  %width = alloca i32
  %shared = addrspacecast [64 x float] addrspace(3)* @partial to [64 x float]*
  %item = tail call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr inbounds float, float* %in, i32 %item
  %x = load float, float* %at
  %size = call float @llvm.fabs.float(float %x)
  %own = getelementptr inbounds float, float* %shared, i32 %item
  store float %size, float* %own
  store i32 32, i32* %width
  br label %round
round:
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %half = load i32, i32* %width
  %works = icmp ult i32 %item, %half
  br i1 %works, label %add, label %footer
add:
  %partner = add nsw i32 %item, %half
  %other = getelementptr inbounds float, float* %shared, i32 %partner
  %mine = load float, float* %own
  %theirs = load float, float* %other
  %sum = fadd float %mine, %theirs
  store float %sum, float* %own
  br label %footer
footer:
  %next = lshr i32 %half, 1
  store i32 %next, i32* %width
  %more = icmp ne i32 %next, 0
  br i1 %more, label %round, label %exit
exit:
  %is.first = icmp eq i32 %item, 0
  br i1 %is.first, label %write, label %end
write:
  %total = load float, float* %own
  store float %total, float* %out
  br label %end
end:
  ret void
}
