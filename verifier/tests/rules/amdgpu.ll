define amdgpu_ps void @f(i32 inreg %n) {
  call void @llvm.amdgcn.init.exec(i64 -1)
  call void @llvm.amdgcn.init.exec.from.input(i32 %n, i32 8)
  ret void
}

define amdgpu_ps void @f(i64 inreg %n) {
  call void @llvm.amdgcn.init.exec(i64 %n) ; error[immediate]: argument 0 of @llvm.amdgcn.init.exec is %n, but `immarg` needs a plain number
  ret void
}

define amdgpu_ps void @f(i32 %n) {
  call void @llvm.amdgcn.init.exec.from.input(i32 %n, i32 8) ; error[intrinsic-argument]: llvm.amdgcn.init.exec.from.input: argument 0 is %n, but must be an `inreg` argument of the caller
  ret void
}

define amdgpu_ps void @f() {
  call void @llvm.amdgcn.init.exec.from.input(i32 1, i32 8) ; error[intrinsic-argument]: llvm.amdgcn.init.exec.from.input: argument 0 is `i32 1`, but must be an `inreg` argument of the caller
  ret void
}

define amdgpu_cs_chain void @f(i32 %v) {
  %x = call i32 @llvm.amdgcn.set.inactive.chain.arg(i32 0, i32 %v)
  ret void
}

define amdgpu_cs void @f(i32 %v) {
  %x = call i32 @llvm.amdgcn.set.inactive.chain.arg(i32 0, i32 %v) ; error[intrinsic-context]: llvm.amdgcn.set.inactive.chain.arg: the caller must have `amdgpu_cs_chain` or `amdgpu_cs_chain_preserve`
  ret void
}

define amdgpu_cs_chain void @f(i32 inreg %v) {
  %x = call i32 @llvm.amdgcn.set.inactive.chain.arg(i32 0, i32 %v) ; error[intrinsic-argument]: llvm.amdgcn.set.inactive.chain.arg: argument 1 is %v, but must be an argument of the caller, with no `inreg`
  ret void
}

define void @f() {
  call void @llvm.amdgcn.s.prefetch.data(ptr addrspace(3) null, i32 0) ; error[intrinsic-type]: llvm.amdgcn.s.prefetch.data: it reaches only flat, global and constant memory, but the call has type `void (ptr addrspace(3), i32)`
  ret void
}

define void @f() {
  %x = call i32 @llvm.amdgcn.cooperative.atomic.load.32x4B(ptr null, i32 0, metadata !{!"agent"})
  ret void
}

define void @f() {
  %x = call i32 @llvm.amdgcn.cooperative.atomic.load.32x4B(ptr addrspace(3) null, i32 0, metadata !{!"agent"}) ; error[intrinsic-type]: llvm.amdgcn.cooperative.atomic.load.32x4B: it reaches only flat and global memory, but the call has type `i32 (ptr addrspace(3), i32, metadata)`
  ret void
}

define void @f() {
  %x = call i32 @llvm.amdgcn.cooperative.atomic.load.32x4B(ptr null, i32 0, metadata !{}) ; error[intrinsic-argument]: llvm.amdgcn.cooperative.atomic.load.32x4B: argument 2 is a list, but must be a node with the name of a synchronisation scope
  ret void
}

define void @f() {
  %x = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4(<6 x i32> poison, <8 x i32> poison, <4 x float> poison, i32 2, i32 4, i32 0, i32 0, i32 0, i32 0)
  ret void
}

define void @f() {
  %x = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4(<6 x i32> poison, <8 x i32> poison, <4 x float> poison, i32 1, i32 4, i32 0, i32 0, i32 0, i32 0) ; error[intrinsic-type]: llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4: argument 0 must be 4, 6 or 8 `i32`s, and at least 8 for its format, but the call has type `<4 x float> (<6 x i32>, <8 x i32>, <4 x float>, i32, i32, i32, i32, i32, i32)`
  ret void
}

define void @f() {
  %x = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4(<5 x i32> poison, <8 x i32> poison, <4 x float> poison, i32 4, i32 4, i32 0, i32 0, i32 0, i32 0) ; error[intrinsic-type]: llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4: argument 0 must be 4, 6 or 8 `i32`s, and at least 4 for its format, but the call has type `<4 x float> (<5 x i32>, <8 x i32>, <4 x float>, i32, i32, i32, i32, i32, i32)`
  ret void
}

define void @f() {
  %x = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4(<8 x i32> poison, <8 x i32> poison, <4 x float> poison, i32 5, i32 4, i32 0, i32 0, i32 0, i32 0) ; error[intrinsic-argument]: llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4: argument 3 is `i32 5`, but must be from 0 to 4
  ret void
}

define void @f() {
  %x = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.f8f6f4(i32 0, <16 x i32> poison, i32 3, <8 x i32> poison, i16 0, <8 x float> poison) ; error[intrinsic-type]: llvm.amdgcn.wmma.f32.16x16x128.f8f6f4: argument 3 must be 8, 12 or 16 `i32`s, and at least 12 for its format, but the call has type `<8 x float> (i32, <16 x i32>, i32, <8 x i32>, i16, <8 x float>)`
  ret void
}

define void @f() {
  %x = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.f8f6f4(i32 0, <16 x i32> poison, i32 3, <12 x i32> poison, i16 0, <8 x float> poison)
  ret void
}

; shared
declare void @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr, i32, i32, i32, i32, ...)

define amdgpu_cs void @f() {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 inreg 0, i32 0, i32 0)
  unreachable
}

define amdgpu_vs void @f() {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 inreg 0, i32 0, i32 0)
  unreachable
}

define amdgpu_ls void @f() {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 inreg 0, i32 0, i32 0)
  unreachable
}

define amdgpu_ps void @f() {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 inreg 0, i32 0, i32 0) ; error[intrinsic-context]: llvm.amdgcn.cs.chain: a function with `amdgpu_ps` cannot chain
  unreachable
}

define amdgpu_gfx void @f() {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 inreg 0, i32 0, i32 0) ; error[intrinsic-context]: llvm.amdgcn.cs.chain: a function with `amdgpu_gfx` cannot chain
  unreachable
}

define amdgpu_cs void @f() {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 0, i32 0, i32 0) ; error[intrinsic-argument]: llvm.amdgcn.cs.chain: argument 2 goes in scalar registers, so it needs `inreg`
  unreachable
}

define amdgpu_cs void @f() {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 inreg 0, i32 inreg 0, i32 0) ; error[intrinsic-argument]: llvm.amdgcn.cs.chain: argument 3 goes in vector registers, so it cannot be `inreg`
  unreachable
}

define amdgpu_cs void @f() {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 inreg 0, i32 0, i32 0) ; error[intrinsic-context]: llvm.amdgcn.cs.chain: it does not return, so the next instruction must be `unreachable`
  ret void
}

define amdgpu_cs void @f() {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 inreg 0, i32 0, i32 0)
  call void @llvm.amdgcn.unreachable()
  ret void
}

; shared
declare i32 @llvm.amdgcn.call.whole.wave.i32.p0(ptr, ...)
declare amdgpu_gfx_whole_wave i32 @wave(i1, i32 inreg)

define void @f() {
  %x = call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave.i32.p0(ptr @wave, i32 inreg 1)
  ret void
}

define void @f() {
  %x = call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave.i32.p0(ptr @f) ; error[intrinsic-argument]: llvm.amdgcn.call.whole.wave: argument 0 is `ptr @f`, but must be a function with `amdgpu_gfx_whole_wave`
  ret void
}

define void @f() {
  %x = call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave.i32.p0(ptr @wave) ; error[intrinsic-argument]: llvm.amdgcn.call.whole.wave: the callee has 2 parameters, but the call has 1 arguments
  ret void
}

define void @f() {
  %x = call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave.i32.p0(ptr @wave, i64 inreg 1) ; error[intrinsic-argument]: llvm.amdgcn.call.whole.wave: argument 1 is `i64 1`, but must be of the callee's type `i32`
  ret void
}

define void @f() {
  %x = call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave.i32.p0(ptr @wave, i32 1) ; error[intrinsic-argument]: llvm.amdgcn.call.whole.wave: argument 1 and the callee's parameter must agree on `inreg`
  ret void
}
