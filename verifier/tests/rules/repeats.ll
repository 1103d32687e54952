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
