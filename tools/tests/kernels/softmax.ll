; The softmax of each row of eight. One work-item takes a row, and keeps its exponentials in an array.
define amdgpu_kernel void @main(float* noalias %out, float* noalias %in) {
entry:
  %powers = alloca [8 x float]
  %row = tail call i32 @llvm.amdgcn.workitem.id.x()
  %start = shl i32 %row, 3
  %from = getelementptr inbounds float, float* %in, i32 %start
  %to = getelementptr inbounds float, float* %out, i32 %start
  %all = load <8 x float>, <8 x float>* %from, align 4
  %greatest = call float @llvm.vector.reduce.fmax(<8 x float> %all)
  br label %raise
raise:
  %i = phi i32 [ 0, %entry ], [ %i.next, %raise ]
  %sum = phi float [ 0.0, %entry ], [ %total, %raise ]
  %at = getelementptr inbounds float, float* %from, i32 %i
  %x = load float, float* %at
  %below = fsub nsz float %x, %greatest
  %scaled = fmul nsz float %below, 0x3FF7154760000000
  %power = call float @llvm.exp2.float(float %scaled)
  %slot = getelementptr inbounds float, float* %powers, i32 %i
  store float %power, float* %slot
  %total = fadd nsz float %sum, %power
  %i.next = add i32 %i, 1
  %i.more = icmp ult i32 %i.next, 8
  br i1 %i.more, label %raise, label %divide
divide:
  %j = phi i32 [ 0, %raise ], [ %j.next, %divide ]
  %kept = getelementptr inbounds float, float* %powers, i32 %j
  %numerator = load float, float* %kept
  %share = fdiv nsz arcp afn float %numerator, %total
  %place = getelementptr inbounds float, float* %to, i32 %j
  store float %share, float* %place
  %j.next = add i32 %j, 1
  %j.more = icmp ult i32 %j.next, 8
  br i1 %j.more, label %divide, label %exit
exit:
  ret void
}
