; passes: default<O2>
target triple = "amdgcn-amd-amdhsa"
target datalayout = "p3:32:32-p5:32:32-A5"

@shared = internal addrspace(3) global [8 x i32] undef

; lacks alloca
; lacks memcpy
; 1 times load
define i32 @splits(ptr addrspace(1) %in) {
  %a = alloca { i32, [2 x float] }, addrspace(5)
  %b = alloca { i32, [2 x float] }, addrspace(5)
  call void @llvm.memcpy(ptr addrspace(5) %a, ptr addrspace(1) %in, i32 12, i1 false)
  call void @llvm.memcpy(ptr addrspace(5) %b, ptr addrspace(5) %a, i32 12, i1 false)
  %field = getelementptr i8, ptr addrspace(5) %b, i32 8
  %v = load i32, ptr addrspace(5) %field
  ret i32 %v
}

; lacks alloca
; has insertelement <4 x i32>
define i32 @indexes(i32 %i, i32 %j) {
  %a = alloca [4 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
  %q = getelementptr i32, ptr addrspace(5) %a, i32 %j
  store i32 1, ptr addrspace(5) %p
  %v = load i32, ptr addrspace(5) %q
  ret i32 %v
}

; has store volatile
; 2 times load volatile
define void @volatile() {
  %a = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %a
  %x = load volatile i32, ptr addrspace(5) %a
  %y = load volatile i32, ptr addrspace(5) %a
  ret void
}

; has alloca
define void @not_to_be_optimised() noinline optnone {
  %a = alloca i32, addrspace(5)
  ret void
}

; has load i32, ptr addrspace(1)
; has store i32 %v, ptr addrspace(3)
; has store i32 0, ptr %either
define amdgpu_kernel void @spaces(ptr %in, i32 %i, i1 %c) {
  %v = load i32, ptr %in
  %p = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %i
  store i32 %v, ptr %p
  %either = select i1 %c, ptr %p, ptr %in
  store i32 0, ptr %either
  ret void
}

; has ret i32 7
define i32 @forwards(ptr addrspace(1) %p, ptr addrspace(3) %q, i1 %c) {
  store i32 7, ptr addrspace(1) %p
  br i1 %c, label %side, label %join
side:
  store i32 8, ptr addrspace(3) %q
  br label %join
join:
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

; has load
define i32 @stops_at_a_barrier() convergent {
  store i32 7, ptr addrspace(3) @shared
  call void @llvm.amdgcn.s.barrier()
  %v = load i32, ptr addrspace(3) @shared
  ret i32 %v
}

; 2 times readfirstlane
; has br i1
define i32 @convergent_calls_keep_their_threads(i32 %x, i1 %c) convergent {
entry:
  %all = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
  br i1 %c, label %side, label %join
side:
  %some = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
  br label %join
join:
  %v = phi i32 [%all, %entry], [%some, %side]
  ret i32 %v
}

; 3 times store
define void @undefined_addresses_are_still_written() {
  store i32 1, ptr addrspace(1) poison
  store i32 2, ptr addrspace(1) null
  store i32 poison, ptr addrspace(1) undef
  unreachable
}

; has fmul float %x, 1.0
; has fadd float 0x36A0000000000000
define float @flushes(float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %a = fmul float %x, 1.0
  %b = fadd float 0x36A0000000000000, 0x36A0000000000000
  %c = fadd float %a, %b
  ret float %c
}

; 1 times getelementptr float, ptr addrspace(1) %p, i32 %i
; has i64 -4
; has i64 64
; has i32 %may.wrap
define void @neighbours(ptr addrspace(1) %p, i32 %i) {
  %before = add nsw i32 %i, -1
  %after = add nsw i32 %i, 16
  %may.wrap = add i32 %i, 2
  %a = getelementptr inbounds float, ptr addrspace(1) %p, i32 %before
  %b = getelementptr inbounds float, ptr addrspace(1) %p, i32 %after
  %c = getelementptr inbounds float, ptr addrspace(1) %p, i32 %may.wrap
  store float 1.0, ptr addrspace(1) %a
  store float 2.0, ptr addrspace(1) %b
  store float 3.0, ptr addrspace(1) %c
  ret void
}
