; Enough independent work to fill groups, on integers of several widths and on floats.

define amdgpu_kernel void @wide(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %k) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %from = getelementptr i64, ptr addrspace(1) %in, i32 %id
  %x = load i64, ptr addrspace(1) %from
  %amount = and i64 %x, 63
  %left = shl i64 %k, %amount
  %right = ashr i64 %k, %amount
  %product = mul i64 %left, %x
  %difference = sub i64 %product, %right
  %divisor = or i64 %amount, 4294967297
  %quotient = udiv i64 %difference, %divisor
  %least = call i64 @llvm.smin.i64(i64 %quotient, i64 %x)
  %result = add i64 %least, %difference
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %result, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @bits(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %id
  %x = load <4 x i32>, ptr addrspace(1) %from
  %ones = call <4 x i32> @llvm.ctpop.v4i32(<4 x i32> %x)
  %zeros = call <4 x i32> @llvm.ctlz.v4i32(<4 x i32> %x, i1 false)
  %turned = call <4 x i32> @llvm.fshr.v4i32(<4 x i32> %x, <4 x i32> %zeros, <4 x i32> %ones)
  %rest = srem <4 x i32> %turned, <i32 7, i32 -100, i32 4096, i32 12345>
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %rest, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @floats(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %from = getelementptr <2 x i16>, ptr addrspace(1) %in, i32 %id
  %raw = load <2 x i16>, ptr addrspace(1) %from
  %x = sitofp <2 x i16> %raw to <2 x float>
  %size = call <2 x float> @llvm.fabs.v2f32(<2 x float> %x)
  %scaled = fmul <2 x float> %size, <float 0.375, float -2.5>
  %moved = fsub <2 x float> %x, %scaled
  %floor = call <2 x float> @llvm.floor.v2f32(<2 x float> %moved)
  %whole = fptosi <2 x float> %floor to <2 x i32>
  %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %whole, ptr addrspace(1) %to
  ret void
}
