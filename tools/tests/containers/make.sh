#!/bin/sh
# Remakes the files in this folder with the real tools: LLVM 22, clang 22 with its tools, lld and rustc.
set -eu
PATH=/usr/lib/llvm-22/bin:$PATH
out=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

linux=--target=x86_64-unknown-linux-gnu
for name in one two; do
  echo "int $name(void) { return 1; }" > $name.c
  clang $linux -O1 -c -emit-llvm $name.c -o $name.bc
  clang $linux -O1 -c -fembed-bitcode=bitcode $name.c -o $name.o
  clang --target=amdgcn-amd-amdhsa -nogpulib -O1 -c -emit-llvm $name.c -o $name.gpu.bc
done
cp one.bc one.o "$out"
clang $linux -O1 -c one.c -o "$out/plain.o"
clang $linux -O1 -c -flto -ffat-lto-objects one.c -o "$out/fat-lto.o"
ld.lld -e one -N one.o two.o -o linked.elf
install -m 644 linked.elf "$out"
clang --target=x86_64-pc-windows-msvc -O1 -c -fembed-bitcode=bitcode -ffile-compilation-dir=. one.c -o coff.obj
cp coff.obj "$out"
clang --target=arm64-apple-macos14 -O1 -c -emit-llvm one.c -o "$out/wrapped.bc"
clang --target=arm64-apple-macos14 -O1 -c -fembed-bitcode=bitcode one.c -o "$out/mach.o"
clang --target=x86_64-apple-macos14 -O1 -c -fembed-bitcode=bitcode two.c -o mach-two.o
llvm-lipo -create "$out/mach.o" mach-two.o -segalign arm64 10 -segalign x86_64 10 -output "$out/universal.o"
llvm-cat -b one.bc two.bc -o "$out/two-modules.bc"

llvm-ar rcs archive.a one.bc two.o
cp archive.a "$out/archive.bc"
llvm-ar --format=darwin rcs darwin.a one.bc two.bc
cp darwin.a "$out"
llvm-ar rcsT thin.a one.bc
cp thin.a "$out"
echo '#![no_std] #[no_mangle] pub fn one() -> i32 { 1 }' > one.rs
rustc -O --crate-type=rlib -Cembed-bitcode=yes --remap-path-prefix "$work=." one.rs -o "$out/libone.rlib"

gpu=hip-amdgcn-amd-amdhsa-
bundle="clang-offload-bundler --type=bc --targets=$gpu-gfx900,$gpu-gfx1100 --input=one.gpu.bc --input=two.gpu.bc"
$bundle --output="$out/bundle.bin"
$bundle --compress --output="$out/compressed-v3.bin"
COMPRESSED_BUNDLE_FORMAT_VERSION=2 $bundle --compress --output="$out/compressed-v2.bin"
clang-offload-bundler --type=o --targets=host-x86_64-unknown-linux-gnu-,$gpu-gfx900 \
  --input="$out/plain.o" --input=one.gpu.bc --output="$out/bundled.o"
for name in bundle compressed-v3; do
  llvm-objcopy --add-section=.hip_fatbin="$out/$name.bin" --set-section-alignment=.hip_fatbin=256 \
    "$out/plain.o" $name.o
done
ld.lld -r -z muldefs bundle.o compressed-v3.o bundle.o -o "$out/several-bundles.o"

image=triple=amdgcn-amd-amdhsa,kind=openmp
llvm-offload-binary --image=file=one.gpu.bc,arch=gfx900,$image --image=file=two.gpu.bc,arch=gfx1100,$image \
  -o "$out/offload.bin"
clang $linux -O1 -c -Xclang -fembed-offload-object="$out/offload.bin" one.c -o "$out/offloading.o"
