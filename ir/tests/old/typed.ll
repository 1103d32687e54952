; LLVM 14 text. typed.bc is `llvm-as-14` of this; typed.expected is what `llvm-dis-22` prints for that.
source_filename = "typed"
target datalayout = "e-p:64:64-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5"
target triple = "amdgcn-amd-amdhsa"

%node = type { i32, %node* }

@head = global %node { i32 1, %node* @head }
@bytes = global i8* bitcast (%node* @head to i8*)

define i64 @walk(%node* nocapture readonly %n, i32 addrspace(1)* %count, i1 %c) argmemonly nounwind "no-frame-pointer-elim"="true" !dbg !3 {
entry:
  %slot = alloca i32, addrspace(5)
  %raw = bitcast i32 addrspace(5)* %slot to i8 addrspace(5)*
  call void @llvm.lifetime.start.p5i8(i64 4, i8 addrspace(5)* %raw)
  call void @llvm.dbg.value(metadata %node* %n, metadata !4, metadata !DIExpression()), !dbg !5
  %old = call i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)* %count, i32 9, i32 2, i32 0, i1 true)
  %wide = call <2 x i8> @llvm.masked.load.v2i8.p0v2i8(<2 x i8>* null, i32 2, <2 x i1> undef, <2 x i8> undef)
  store i64 udiv (i64 ptrtoint (%node* @head to i64), i64 3), i64* null
  br i1 %c, label %done, label %more
more:
  br label %done
done:
  %r = phi i64 [ and (i64 ptrtoint (%node* @head to i64), i64 255), %entry ], [ 0, %more ]
  ret i64 %r
}

declare void @llvm.lifetime.start.p5i8(i64, i8 addrspace(5)*)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)*, i32, i32, i32, i1)
declare <2 x i8> @llvm.masked.load.v2i8.p0v2i8(<2 x i8>*, i32, <2 x i1>, <2 x i8>)

!llvm.module.flags = !{!0, !6}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "walk.c", directory: "")
!3 = distinct !DISubprogram(name: "walk", file: !2, isDefinition: true, unit: !1)
!4 = !DILocalVariable(name: "n", arg: 1, scope: !3)
!5 = !DILocation(line: 2, scope: !3)
!6 = !{i32 7, !"PIC Level", i32 2}
