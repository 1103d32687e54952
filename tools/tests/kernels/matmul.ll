; out = a * b for 8 by 8 matrices. Each work-item makes two neighbouring results.
; This is written as tinygrad writes kernels: no triple, typed and flat pointers, accumulators in allocas of
; address space 0, and no declarations.
define amdgpu_kernel void @main(float* noalias align 32 %out, float* noalias align 32 %a, float* noalias align 32 %b) #0 {
  %sums = alloca [2 x float]
  %row = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %item = tail call i32 @llvm.amdgcn.workitem.id.x()
  %column = shl i32 %item, 1
  %start = mul i32 %row, 8
  %sum0 = getelementptr inbounds float, float* %sums, i32 0
  %sum1 = getelementptr inbounds float, float* %sums, i32 1
  store float 0.0, float* %sum0
  store float 0.0, float* %sum1
  br label %entry
entry:
  br label %test
test:
  %k = phi i32 [ 0, %entry ], [ %next, %footer ]
  %next = add i32 %k, 1
  %more = icmp ult i32 %k, 8
  br i1 %more, label %body, label %exit
body:
  %a.index = add nsw i32 %start, %k
  %a.at = getelementptr inbounds float, float* %a, i32 %a.index
  %left = load float, float* %a.at
  %b.row = shl i32 %k, 3
  %b.index0 = add nsw i32 %b.row, %column
  %b.index1 = add nsw i32 %b.index0, 1
  %b.at0 = getelementptr inbounds float, float* %b, i32 %b.index0
  %b.at1 = getelementptr inbounds float, float* %b, i32 %b.index1
  %right0 = load float, float* %b.at0
  %right1 = load float, float* %b.at1
  %old0 = load float, float* %sum0
  %old1 = load float, float* %sum1
  %product0 = fmul nsz arcp contract afn float %left, %right0
  %product1 = fmul nsz arcp contract afn float %left, %right1
  %new0 = fadd nsz arcp contract afn float %old0, %product0
  %new1 = fadd nsz arcp contract afn float %old1, %product1
  store float %new0, float* %sum0
  store float %new1, float* %sum1
  br label %footer
footer:
  br label %test
exit:
  %result0 = load float, float* %sum0
  %result1 = load float, float* %sum1
  %half = insertelement <2 x float> poison, float %result0, i32 0
  %both = insertelement <2 x float> %half, float %result1, i32 1
  %index = add nsw i32 %start, %column
  %at = getelementptr inbounds float, float* %out, i32 %index
  store <2 x float> %both, <2 x float>* %at
  ret void
}
attributes #0 = { alwaysinline nounwind "no-builtins" "amdgpu-flat-work-group-size"="1,4" }
