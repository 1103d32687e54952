; An image sample, a typed buffer load and an export.

define amdgpu_ps void @sample(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %t, float %s, i32 %index) {
  %texel = call <2 x float> @llvm.amdgcn.image.sample.2d(i32 3, float %s, float %t, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %red = extractelement <2 x float> %texel, i32 0
  %green = extractelement <2 x float> %texel, i32 1
  %blue = call float @llvm.amdgcn.struct.tbuffer.load(<4 x i32> %sampler, i32 %index, i32 8, i32 0, i32 22, i32 0)
  call void @llvm.amdgcn.exp(i32 0, i32 7, float %red, float %green, float %blue, float poison, i1 true, i1 true)
  ret void
}
