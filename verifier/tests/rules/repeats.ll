; An instruction of a form that has passed is still checked for what the form leaves out.
define i32 @later_in_the_block(i32 %a) {
  %first = add i32 %a, %a
  %second = add i32 %a, %third ; error[dominance]: %third is used before it is defined, later in the same block
  %third = add i32 %a, %a
  ret i32 %third
}

define i32 @in_a_sibling(i32 %a, i1 %c) {
entry:
  %first = add i32 %a, %a
  br i1 %c, label %left, label %right
left:
  %l = add i32 %a, %first
  ret i32 %l
right:
  %r = add i32 %a, %l ; error[dominance]: %l is defined in %left, but some path reaches %right without passing there
  ret i32 %r
}

define i32 @in_the_other_sibling(i32 %a, i1 %c) {
entry:
  %first = add i32 %a, %a
  br i1 %c, label %left, label %right
left:
  %l = add i32 %a, %r ; error[dominance]: %r is defined in %right, but some path reaches %left without passing there
  ret i32 %l
right:
  %r = add i32 %a, %first
  ret i32 %r
}

declare i32 @thrower()
define i32 @after_unwinding(i32 %a) personality ptr null {
entry:
  %first = add i32 %a, %a
  %result = invoke i32 @thrower() to label %done unwind label %pad
done:
  ret i32 %result
pad:
  %caught = landingpad i8 cleanup
  %wrong = add i32 %a, %result ; error[dominance]: %result comes from an `invoke`, and some path gets here without its normal return
  ret i32 %wrong
}

declare void @llvm.trap()
define void @address_of_an_intrinsic(ptr %p) {
  store ptr @address_of_an_intrinsic, ptr %p
  store ptr @llvm.trap, ptr %p ; error[intrinsic-use]: @llvm.trap is an intrinsic, and has no address to take
  ret void
}

define void @another_ordering(ptr %p) {
  %first = load atomic i32, ptr %p acquire, align 4
  %second = load atomic i32, ptr %p release, align 4 ; error[atomic]: a `load` cannot be `release`
  ret void
}

declare i32 @llvm.ctlz.i32(i32, i1 immarg)
define void @another_immediate(i32 %a, i1 %c) {
  %first = call i32 @llvm.ctlz.i32(i32 %a, i1 true)
  %second = call i32 @llvm.ctlz.i32(i32 %a, i1 %c) ; error[immediate]: argument 1 of @llvm.ctlz.i32 is %c, but `immarg` needs a plain number
  ret void
}

define void @another_attachment(ptr %p) {
  %first = load i32, ptr %p
  %second = load i32, ptr %p, !nonnull !{} ; error[metadata-place]: `!nonnull` is on `load` of type `i32`, but is only for loads of a pointer; a call uses the attribute
  ret void
}

define void @each_of_the_same_fault(ptr %p) {
  %first = load atomic i24, ptr %p acquire, align 4 ; error[atomic]: an atomic access must be a power of two in bytes, but `i24` has 24 bits
  %second = load atomic i24, ptr %p acquire, align 4 ; error[atomic]: an atomic access must be a power of two in bytes, but `i24` has 24 bits
  ret void
}
define void @also_in_a_later_function(ptr %p) {
  %third = load atomic i24, ptr %p acquire, align 4 ; error[atomic]: an atomic access must be a power of two in bytes, but `i24` has 24 bits
  ret void
}

define void @without_a_location() !dbg !2 {
  call void @without_a_location(), !dbg !DILocation(line: 1, scope: !2)
  call void @without_a_location() ; error[debug-missing-location]: the call needs a `!dbg` location, since both caller and callee have debug info
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!3 = !{i32 2, !"Debug Info Version", i32 3}

define void @a_long_list_under_two_rules(ptr %p) {
  %narrow = load i8, ptr %p, !range !0
  %wide = load i16, ptr %p, !range !0 ; error[metadata-range]: the bounds of range 0 in `!range` must be `i16` constants
  %narrow_again = load i8, ptr %p, !range !0
  %wide_again = load i16, ptr %p, !range !0 ; error[metadata-range]: the bounds of range 0 in `!range` must be `i16` constants
  store i8 0, ptr %p, !annotation !1
  store i8 0, ptr %p, !noalias !1 ; error[metadata-scope]: scope 0 of the list must be a node of itself or a name, then a domain, then perhaps a string
  ret void
}
!0 = !{i8 0, i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8, i8 9, i8 10, i8 11, i8 12, i8 13, i8 14, i8 15, i8 16, i8 17}
!1 = !{!"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a", !"a"}

!long_list_in_two_fields = !{!0, !1}
!llvm.module.flags = !{!4}
!0 = !DICompositeType(tag: DW_TAG_union_type, elements: !2)
!1 = !DICompositeType(tag: DW_TAG_union_type, templateParams: !2) ; error[debug-field]: entry 0 of `templateParams:` in a `DICompositeType` is a `DIDerivedType`, but must be a template parameter
!2 = !{!3, !3, !3, !3, !3, !3, !3, !3, !3, !3, !3, !3, !3, !3, !3, !3, !3}
!3 = !DIDerivedType(tag: DW_TAG_member, baseType: null)
!4 = !{i32 2, !"Debug Info Version", i32 3}

define void @long_loop_nodes(i1 %c) !dbg !2 {
  br label %own
own:
  br i1 %c, label %own, label %mixed, !llvm.loop !5
mixed:
  br label %mixed, !llvm.loop !6 ; error[debug-scope]: the location is in the subprogram "g", but the function is the subprogram "f"
}
define void @shares_the_first() !dbg !4 {
  br label %loop
loop:
  br label %loop, !llvm.loop !5 ; error[debug-scope]: the location is in the subprogram "f", but the function is the subprogram "g"
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "g", unit: !0, spFlags: DISPFlagDefinition)
!5 = distinct !{!5, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7}
!6 = distinct !{!6, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !7, !DILocation(line: 2, scope: !4)}
!7 = !DILocation(line: 1, scope: !2)
