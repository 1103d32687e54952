; Atomics on global memory. llc gives these a byte address where its stores have a dword index.

define amdgpu_kernel void @tally(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %at1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  %at2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  %at3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  %at4 = getelementptr i32, ptr addrspace(1) %out, i32 4
  atomicrmw add ptr addrspace(1) %out, i32 %id monotonic
  atomicrmw umin ptr addrspace(1) %at1, i32 %id monotonic
  atomicrmw xor ptr addrspace(1) %at2, i32 %n monotonic
  atomicrmw xchg ptr addrspace(1) %at3, i32 7 monotonic
  atomicrmw xchg ptr addrspace(1) %at4, i32 7 monotonic
  cmpxchg ptr addrspace(1) %at3, i32 7, i32 8 monotonic monotonic
  cmpxchg ptr addrspace(1) %at4, i32 6, i32 9 monotonic monotonic
  ret void
}
