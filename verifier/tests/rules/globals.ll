@a = common global i32 0
@b = appending global [1 x i8] c"a"
@c = external dllimport global i8
@d = alias i8, getelementptr (i8, ptr @b, i64 1)

@g = common global i32 1 ; error[global-linkage]: a `common` variable must start as zero

@g = common constant i32 0 ; error[global-linkage]: a `common` variable cannot be `constant`

$g = comdat any
@g = common global i32 0, comdat ; error[global-comdat]: a `common` global cannot be in a comdat

$g = comdat any
@g = external global i32, comdat ; error[global-comdat]: a global that is defined elsewhere cannot be in a comdat

$g = comdat any
@g = available_externally global i32 0, comdat ; error[global-comdat]: a global that is defined elsewhere cannot be in a comdat

target triple = "x86_64-pc-windows-msvc"
$g = comdat any
@g = private global i32 0, comdat ; error[global-comdat]: on COFF, a global that names a comdat cannot be `private`

target triple = "x86_64-pc-windows-elf"
$g = comdat any
@g = private global i32 0, comdat

@g = appending global i32 0 ; error[global-linkage]: a variable that is no array cannot be `appending`

@g = hidden dllexport global i32 0 ; error[global-visibility]: a `dllexport` global cannot be `hidden`

@g = external protected dllimport global i32 ; error[global-visibility]: a `dllimport` global cannot be `protected`

@g = dllimport global i32 0 ; error[global-visibility]: a `dllimport` global must be a declaration or `available_externally`

@g = external global <vscale x 2 x i8> ; error[global-type]: a global cannot have the type `<vscale x 2 x i8>`, whose size depends on `vscale`

@g = external global { i8, target("aarch64.svcount") } ; error[global-type]: a global cannot have the type `{ i8, target("aarch64.svcount") }`, whose size depends on `vscale`

@g = external global [2 x target("unknown")] ; error[global-type]: `[2 x target("unknown")]` holds a target type that cannot be in a global

%T = type opaque
@g = external global %T

%T = type opaque
@g = global { %T } undef ; error[global-type]: `{ %T }` has no size, so a global of it cannot be defined

@llvm.used = appending global [1 x ptr] [ptr @g]
@g = global i8 0

@llvm.used = global [1 x ptr] [ptr @g] ; error[global-reserved]: this list is `external`, but must be `appending`
@g = global i8 0

@llvm.used = appending global [1 x i32] [i32 1] ; error[global-reserved]: the entries have type `i32`, but must be pointers

@llvm.used = appending global [0 x ptr] zeroinitializer ; error[global-reserved]: the initialiser must list one or more globals

@llvm.used = appending global [1 x ptr] zeroinitializer ; error[global-reserved]: the initialiser must list one or more globals

@llvm.compiler.used = appending global [1 x ptr] [ptr @0] ; error[global-reserved]: entry 0 must be a variable, function or alias that has a name
@0 = global i8 0

@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer

@llvm.global_dtors = appending global [0 x { i64, ptr, ptr }] zeroinitializer ; error[global-reserved]: the entries have type `{ i64, ptr, ptr }`, but must hold an `i32`, a function's address and a pointer

@g = global ptr @llvm.global_ctors ; error[global-reserved]: @llvm.global_ctors is for the linker, and cannot be used
@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer

@g = global { i8, ptr } { i8 0, ptr @llvm.trap } ; error[intrinsic-use]: @llvm.trap is an intrinsic, and has no address to take
declare void @llvm.trap()

@g = global i32 ptrtoaddr (ptr @g to i32) ; error[operand-type]: in a constant: `ptrtoaddr` of `ptr` gives 64-bit integers, not `i32`

@g = global ptr ptrauth (ptr @g, i32 0, i64 1, ptr @g)

@g = global ptr ptrauth (ptr @g, i32 0, i64 1, ptr null, ptr getelementptr (i8, ptr @g, i64 1)) ; error[constant]: the deactivation symbol of `ptrauth` must be a global or null

@g = global ptr dso_local_equivalent @g ; error[constant]: `dso_local_equivalent` needs a function, or an alias or ifunc of one

@g = global ptr blockaddress(@f, %entry) ; error[entry-block]: `blockaddress` names the entry block of @f
define void @f() {
entry:
  ret void
}

@a = alias i8, ptr @g ; error[alias]: the alias leads to @g, which is not defined in this module
@g = external global i8

@a = alias i8, ptr null ; error[alias]: an aliasee must be a global or a constant expression

@a = alias i8, ptr @b ; error[alias]: the alias leads into a cycle of aliases
@b = alias i8, getelementptr (i8, ptr @a, i64 1) ; error[alias]: the alias leads into a cycle of aliases

@a = alias i8, ptr @b ; error[alias]: the alias leads to the alias @b, which the linker may replace
@b = weak alias i8, ptr @g
@g = global i8 0

@a = available_externally alias i8, ptr @g ; error[alias]: an `available_externally` alias must name an `available_externally` global directly
@g = global i8 0

@a = available_externally alias i8, ptr @g
@g = available_externally global i8 0

@a = alias i8, ptr @g ; error[alias]: the alias leads to @g, which is not defined in this module
@g = available_externally global i8 0

@i = ifunc void (), ptr @a
@a = alias ptr (), ptr @r
define ptr @r() { ret ptr null }

@i = ifunc void (), ptr @g ; error[ifunc]: the resolver must be a function
@g = global i8 0

@i = ifunc void (), ptr @r ; error[ifunc]: the resolver @r is not defined in this module
declare ptr @r()

@i = ifunc void (), ptr @r ; error[ifunc]: the resolver @r must return a pointer
define i64 @r() { ret i64 0 }

@i = available_externally ifunc void (), ptr @r ; error[global-linkage]: an ifunc cannot be `available_externally`
define ptr @r() { ret ptr null }

@i = ifunc void (), ptr @r, !prof !{} ; error[global-metadata]: an ifunc cannot have `!prof`
define ptr @r() { ret ptr null }

@g = global i8 0, !associated !{ptr null}
@h = global i8 0, !associated !{ptr @g}, !implicit.ref !{ptr @g}

@g = global i8 0, !associated !{ptr @g} ; error[global-metadata]: `!associated` names the global that it is on

@g = global i8 0, !associated !{i32 0} ; error[global-metadata]: `!associated` must hold one pointer constant

@g = global i8 0, !associated !{ptr inttoptr (i64 8 to ptr)}

@g = global i8 0, !associated !{ptr getelementptr (i8, ptr @h, i64 1)}
@h = global i16 0

@g = global i8 0, !implicit.ref !{ptr null}

@g = external global i8, !implicit.ref !{ptr @h} ; error[global-metadata]: `!implicit.ref` cannot be on a declaration
@h = global i8 0

@g = external global i8, !absolute_symbol !{i64 -1, i64 -1}

@g = external global i8, !absolute_symbol !{i32 0, i32 8} ; error[metadata-range]: the bounds of range 0 in `!absolute_symbol` must be `i64` constants

declare void @f(metadata) ; error[function-type]: parameter 0 has type `metadata`, which only an intrinsic can take

declare token @f() ; error[function-type]: the result has type `token`, which only an intrinsic can return

declare void @f(x86_amx) ; error[function-type]: parameter 0 has type `x86_amx`, which only an intrinsic can take

declare void @f(target("dx.RawBuffer", i8, 0, 0)) ; error[function-type]: parameter 0 has type `target("dx.RawBuffer", i8, 0, 0)`, which only an intrinsic can take

%T = type opaque
declare %T @f()

define void @llvm.mine() { ret void } ; error[function-body]: names that start with `llvm.` are for intrinsics, which cannot have a body

declare void @f() personality ptr null ; error[function-body]: a function without a body cannot have a personality

declare amdgpu_kernel i32 @f() ; error[function-convention]: a function with `amdgpu_kernel` must return `void`, not `i32`

declare amdgpu_kernel void @f(ptr addrspace(4) byref(i32))

target datalayout = "A5"
declare amdgpu_kernel void @f(ptr addrspace(5) byref(i32)) ; error[function-convention]: `byref` is on parameter 0 of type `ptr addrspace(5)`, but with `amdgpu_kernel` it cannot point to the stack

declare amdgpu_ps void @f(ptr byval(i32)) ; error[function-convention]: `byval` is on parameter 0 of type `ptr`, but `amdgpu_ps` does not allow it

declare amdgpu_cs void @f(ptr sret(i32)) ; error[function-convention]: `sret` is on parameter 0 of type `ptr`, but `amdgpu_cs` does not allow it

declare amdgpu_ls void @f(ptr byval(i32), ...)

declare spir_kernel void @f(ptr byval(i32))

declare amdgpu_cs_chain i32 @f() ; error[function-convention]: a function with `amdgpu_cs_chain` must return `void`, not `i32`

declare fastcc void @f(...) ; error[function-convention]: a function with `fastcc` cannot be variadic

declare x86_intrcc void @f(ptr) ; error[function-convention]: with `x86_intrcc`, parameter 0 must be `byval`

declare amdgpu_gfx_whole_wave void @f(i1, i32)

declare amdgpu_gfx_whole_wave void @f(i1 inreg) ; error[function-convention]: with `amdgpu_gfx_whole_wave`, parameter 0 must be an `i1` without `inreg`

declare amdgpu_gfx_whole_wave void @f(i1, ...) ; error[function-convention]: a function with `amdgpu_gfx_whole_wave` cannot be variadic

declare i8 @llvm.experimental.deoptimize.i8(...)
declare cc 40 i16 @llvm.experimental.deoptimize.i16(...) ; error[function-convention]: this intrinsic must have the same calling convention as @llvm.experimental.deoptimize.i8

declare !prof !{!"function_entry_count", i64 1} void @f() ; error[global-metadata]: a function without a body cannot have `!prof`

define void @f() !prof !{!"function_entry_count", i64 1} !kcfi_type !{i32 7} { ret void }

define void @f() !prof !{!"unknown", !"pass"} { ret void }

define void @f() !prof !{!"branch_weights", i64 1} { ret void } ; error[metadata-profile]: a function's `!prof` must be "function_entry_count", "synthetic_function_entry_count" or "unknown"

define void @f() !prof !{!"function_entry_count", !"1"} { ret void } ; error[metadata-profile]: an entry count must be a constant

define void @f() !kcfi_type !{i32 1} !kcfi_type !{i32 2} { ret void } ; error[global-metadata]: a function can have only one `!kcfi_type`

declare !kcfi_type !{i64 1} void @f() ; error[global-metadata]: `!kcfi_type` must hold one `i32` number

; shared
!llvm.module.flags = !{!0, !1}
!1 = !{i32 1, !"known", i32 1}

!0 = !{i32 3, !"known", !{!"known", i32 1}}

!0 = !{i32 1, !"key"} ; error[module-flag]: a module flag must have three operands: a behaviour, a key and a value

!0 = !{i32 9, !"key", i32 0} ; error[module-flag]: a module flag's behaviour must be a number from 1 to 8

!0 = !{i32 1, i32 1, i32 0} ; error[module-flag]: a module flag's key must be a string

!0 = !{i32 2, !"known", i32 1} ; error[module-flag]: module flag "known": the key is used twice

!0 = !{i32 3, !"key", i32 1} ; error[module-flag]: module flag "key": a requirement must be a node of a key and a value

!0 = !{i32 3, !"key", !{!"absent", i32 1}} ; error[module-flag]: the required flag "absent" is absent

!0 = !{i32 3, !"key", !{!"known", i32 2}} ; error[module-flag]: the flag "known" does not have the value that is required

!0 = !{i32 5, !"key", i32 1} ; error[module-flag]: module flag "key": a flag that merges by appending must be a node

!0 = !{i32 7, !"key", !"1"} ; error[module-flag]: module flag "key": a flag that merges by maximum must be a number

!0 = !{i32 8, !"key", i32 -1} ; error[module-flag]: module flag "key": a flag that merges by minimum must be a number that is not negative

!0 = !{i32 1, !"wchar_size", !"4"} ; error[module-flag]: module flag "wchar_size": the value must be a number

!0 = !{i32 5, !"CG Profile", !{!{null, null, i64 3}}}

!0 = !{i32 5, !"CG Profile", !{!{!"f", null, i64 3}}} ; error[module-flag]: module flag "CG Profile": each entry must be a node of two functions or nulls, and a count

!0 = !{i32 1, !"aarch64-elf-pauthabi-version", i32 1} ; error[module-flag]: the flags "aarch64-elf-pauthabi-platform" and "aarch64-elf-pauthabi-version" must come together

; shared: nothing

!llvm.ident = !{!0}
!0 = !{!"a", !"b"} ; error[named-metadata]: each entry of `!llvm.ident` must hold one string

!llvm.commandline = !{!0}
!0 = !{i32 0} ; error[named-metadata]: each entry of `!llvm.commandline` must hold one string

!llvm.errno.tbaa = !{} ; error[named-metadata]: `!llvm.errno.tbaa` must list at least one access tag

!llvm.errno.tbaa = !{!0}
!0 = !{!"int"} ; error[metadata-tbaa]: an access tag must hold a base type, an accessed type and an offset
