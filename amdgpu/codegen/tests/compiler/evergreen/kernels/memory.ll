; Each address space, at each size of access.

@primes = internal addrspace(4) constant [8 x i16] [i16 2, i16 3, i16 5, i16 7, i16 11, i16 13, i16 17, i16 19]
@tile = internal addrspace(3) global [70 x i32] poison

define amdgpu_kernel void @lookup(ptr addrspace(1) %out, ptr addrspace(4) %in, i8 %bias, i16 %scale) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %from = getelementptr i8, ptr addrspace(4) %in, i32 %id
  %byte = load i8, ptr addrspace(4) %from
  %biased = add i8 %byte, %bias
  %low = and i8 %biased, 7
  %entry = getelementptr i16, ptr addrspace(4) @primes, i8 %low
  %prime = load i16, ptr addrspace(4) %entry
  %scaled = mul i16 %prime, %scale
  %to = getelementptr i16, ptr addrspace(1) %out, i32 %id
  store i16 %scaled, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @vectors(ptr addrspace(1) %out, ptr addrspace(1) %in, <4 x i32> %add) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %id
  %v = load <4 x i32>, ptr addrspace(1) %from
  %turned = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 3, i32 0, i32 0, i32 2>
  %sum = add <4 x i32> %turned, %add
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %sum, ptr addrspace(1) %to
  ret void
}

; The two waves of the larger launch meet at the barrier.
define amdgpu_kernel void @reverse(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %size = call i32 @llvm.r600.read.local.size.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %value = load i32, ptr addrspace(1) %from
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %value, ptr addrspace(3) %own
  %third = getelementptr i8, ptr addrspace(3) %own, i32 2
  store i8 9, ptr addrspace(3) %third
  %old = atomicrmw umax ptr addrspace(3) %own, i32 1000000 seq_cst
  call void @llvm.r600.group.barrier()
  %last = sub i32 %size, 1
  %mirror = sub i32 %last, %id
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %mirror
  %got = load i32, ptr addrspace(3) %other
  %mixed = xor i32 %got, %old
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %mixed, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @private(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %array = alloca [4 x i32], addrspace(5)
  %id = call i32 @llvm.r600.read.tidig.x()
  store volatile <4 x i32> <i32 10, i32 20, i32 30, i32 40>, ptr addrspace(5) %array, align 4
  %first = and i32 %id, 3
  %written = getelementptr i32, ptr addrspace(5) %array, i32 %first
  store volatile i32 %a, ptr addrspace(5) %written
  %second = and i32 %b, 3
  %read = getelementptr i32, ptr addrspace(5) %array, i32 %second
  %value = load volatile i32, ptr addrspace(5) %read
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}
