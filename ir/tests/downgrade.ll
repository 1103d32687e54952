; Something of each kind that an older LLVM needs in another form.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%pair = type { i32, ptr }

@wide = global i128 1
@local = thread_local global i32 0
@table = constant [2 x %pair] [%pair { i32 1, ptr @start }, %pair { i32 2, ptr getelementptr nuw ([2 x %pair], ptr @table, i64 0, i64 1) }]
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @start, ptr null }]
@second = alias i32, getelementptr inbounds ([2 x %pair], ptr @table, i64 0, i64 1, i32 0)
@chosen = ifunc void (), ptr @choose

declare range(i32 0, 9) i32 @count(ptr captures(none), ptr captures(address)) memory(argmem: read)
declare ptr @allocate(i64) allockind("alloc") "alloc-family"="a" "alloc-variant-zeroed"="zeroed"
declare ptr @zeroed(i64) allockind("alloc,zeroed") "alloc-family"="a"
declare void @copy(ptr sret(%pair), ptr byval(%pair)) memory(read, errnomem: write)

define ptr @choose() {
  ret ptr @start
}

define void @start() uwtable {
  callbr void asm "jmp ${0:l}", "!i"() to label %near [label %far]
near:
  ret void
far:
  ret void
}

define i8 @work(i32 %n, <2 x i1> %mask, ...) !dbg !3 {
  %slot = alloca %pair
  %list = alloca [24 x i8]
  call void @llvm.lifetime.start(ptr %slot)
  call void @llvm.va_start(ptr %list)
  #dbg_declare(ptr %slot, !4, !DIExpression(), !6)
  call void @copy(ptr %slot, ptr byval(%pair) @table)
  %field = getelementptr inbounds nuw %pair, ptr %slot, i64 0, i32 1
  %next = load ptr, ptr %field
  %own = call ptr @llvm.threadlocal.address(ptr @local)
  %count = call i32 @count(ptr %next, ptr %own)
  %both = or disjoint i32 %count, %n
  #dbg_value(i32 %both, !4, !DIExpression(), !6)
  %lanes = call <2 x i32> @llvm.masked.load(ptr align 8 %next, <2 x i1> %mask, <2 x i32> poison)
  %old = atomicrmw usub_sat ptr %own, i32 %both monotonic
  %angle = call float @llvm.tan(float 1.0)
  %order = call i8 @llvm.scmp(i32 %old, i32 %n)
  ret i8 %order
}

!llvm.module.flags = !{!0, !7}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_Rust, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "work.rs", directory: "/")
!3 = distinct !DISubprogram(name: "work", type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition, keyInstructions: true)
!4 = !DILocalVariable(name: "slot", scope: !3, type: !5)
!5 = !DIBasicType(name: "i32", size: 32, dataSize: 31, encoding: DW_ATE_signed)
!6 = !DILocation(line: 3, scope: !3, atomGroup: 1, atomRank: 1)
!7 = !{i32 8, !"PIC Level", i32 2}
