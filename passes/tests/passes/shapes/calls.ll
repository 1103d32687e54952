; passes: inline,simplifycfg,globaldce

; is gone
define internal i32 @small(i32 %x) !dbg !3 {
  %negative = icmp slt i32 %x, 0, !dbg !5
    #dbg_value(i32 %x, !7, !DIExpression(), !5)
  br i1 %negative, label %early, label %late
early:
  ret i32 0, !dbg !5
late:
  ret i32 %x, !dbg !5
}

; has select i1
; lacks call i32
; 2 times #dbg_value
define i32 @inlines(i32 %x) !dbg !4 {
  %a = call i32 @small(i32 %x), !dbg !6
  %b = call i32 @small(i32 %a), !dbg !6
  ret i32 %b
}

define void @refuses() noinline {
  ret void
}

define weak void @replaceable() {
  ret void
}

define void @flushes() "denormal-fp-math"="preserve-sign" {
  ret void
}

define void @strict() strictfp {
  ret void
}

define void @recurs() {
  call void @recurs()
  ret void
}

; 5 times call void
define void @keeps() {
  call void @refuses()
  call void @replaceable()
  call void @flushes()
  call void @strict()
  call void @recurs()
  ret void
}

@table = global ptr @listed

; has ret void
define internal void @listed() {
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "small", unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "inlines", unit: !0, spFlags: DISPFlagDefinition)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocation(line: 2, scope: !4)
!7 = !DILocalVariable(name: "x", arg: 1, scope: !3)
