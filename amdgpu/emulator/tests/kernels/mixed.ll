; Each work-item divides two floats and two doubles. The float quotients pass through LDS, and come out
; in reverse order within each work-group of 128. The double ones pass through a call and a private array.

@shared = internal addrspace(3) global [128 x float] poison, align 4

define internal double @through_stack(double %value, i32 %index) noinline {
  %array = alloca [40 x double], addrspace(5)
  %slot = getelementptr double, ptr addrspace(5) %array, i32 %index
  store volatile double %value, ptr addrspace(5) %slot
  %back = load volatile double, ptr addrspace(5) %slot
  ret double %back
}

define amdgpu_kernel void @divide(ptr addrspace(1) %floats, ptr addrspace(1) %doubles) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 128
  %id = add i32 %first, %item

  %float.at = getelementptr <2 x float>, ptr addrspace(1) %floats, i32 %id
  %float.pair = load <2 x float>, ptr addrspace(1) %float.at
  %a = extractelement <2 x float> %float.pair, i32 0
  %b = extractelement <2 x float> %float.pair, i32 1
  %float = fdiv float %a, %b
  %mine = getelementptr float, ptr addrspace(3) @shared, i32 %item
  store float %float, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 127, %item
  %theirs = getelementptr float, ptr addrspace(3) @shared, i32 %mirror
  %mirrored = load float, ptr addrspace(3) %theirs
  store float %mirrored, ptr addrspace(1) %float.at

  %double.at = getelementptr <2 x double>, ptr addrspace(1) %doubles, i32 %id
  %double.pair = load <2 x double>, ptr addrspace(1) %double.at
  %c = extractelement <2 x double> %double.pair, i32 0
  %d = extractelement <2 x double> %double.pair, i32 1
  %double = fdiv double %c, %d
  %index = and i32 %item, 31
  %kept = call double @through_stack(double %double, i32 %index)
  store double %kept, ptr addrspace(1) %double.at
  ret void
}
